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
    workers: int  # How many batches of crops are worth running at once,
    columns: int  # and how wide in all each should be.
    lanes: int  # How many pictures are worth reading at once.

    def run(self, network: str, *inputs: Array) -> list[Array]:
        """Features that only another network takes may stay on the device, until `np.asarray` is called on them."""

    def for_a_lane(self) -> "Engine":
        """An engine that takes one lane's share of the threads."""
