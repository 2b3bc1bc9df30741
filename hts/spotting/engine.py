"""What the pipeline needs of whatever runs the networks."""

from typing import Protocol

from hts.arrays import Array

# Each network's inputs, in order. `hts.modeling` documents their shapes and the outputs.
NETWORKS = {
    "dense": ("images",),
    "queries": ("fine", "coarse", "proposals"),
    "layout": ("embeddings", "nearest", "geometry"),
    "encoder": ("crops",),
    "decoder": ("features", "drafted", "frames", "previous"),
}


class Engine(Protocol):
    workers: int  # How many batches of crops are worth running at once.

    def run(self, network: str, *inputs: Array) -> list[Array]: ...
