"""What the default detector and recognizer need of whatever runs their networks."""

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
    def run(self, network: str, *inputs: Array) -> list[Array]:
        """Features that only another network takes may stay on the device, until `np.asarray` is called on them."""
