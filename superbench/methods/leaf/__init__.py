"""LEAF: learned edges and features, with cells that are small where the image is detailed.

Its constants were chosen on the BSDS500 validation split, for K = 400 and 1200 together.
"""

from superbench.edges.leaf import predict
from superbench.edges.network import TRAINED_ON
from superbench.methods.leaf.recipe import Recipe, leaf_method

RECIPE = Recipe(
    network=lambda rgb, lab: predict(lab),
    lab_weights=(0.72, 1.6, 1.6),
    position_weight=1500.0,
    small_cell_area=1600,
    start_position=0.5,
    start_boundary=0.77,
    smoothness=75.0,
    embedding_weight=43.0,
    edge_scale=0.021,
)

METHOD = leaf_method(RECIPE, title="LEAF", version=2, trained_on=TRAINED_ON)
