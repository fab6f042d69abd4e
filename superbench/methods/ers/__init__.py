"""Entropy rate superpixels: edges of the pixel graph join regions, greatest gain first, until K are left."""

from superbench.methods.base import Method
from superbench.methods.ers.graph import build_graph
from superbench.methods.ers.greedy import join_regions
from superbench.methods.parameters import Parameter

METHOD = Method(
    title="ERS",
    prepare=build_graph,
    segment=join_regions,
    parameters={
        "balance": Parameter(0.5, "λ′: the weight of the term that evens out sizes.", maximum=1000),
        "sigma": Parameter(
            5.0,
            "σ: the width, per channel, of the Gaussian that turns a colour difference into a weight.",
            minimum=0.01,
            shared=True,
        ),
        "diagonals": Parameter(True, "Whether pixels have eight neighbours, or four.", shared=True),
    },
    differences="Follows the authors' program: the colour difference is the L1 distance in RGB, times √2 on "
    "a diagonal, and an edge that would empty a pixel's loop adds no entropy. Equal gains go to the edge "
    "that comes first in raster order, where that program leaves them to its heap, so the labels differ and "
    "the scores do not. M has no effect: there is no spatial term, and CO falls on both sides of the "
    "default λ′ and σ.",
)
