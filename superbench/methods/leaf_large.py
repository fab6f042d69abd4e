"""LEAF-large: LEAF's merging and refinement, on a network that is built on SAM 2.1's image encoder.

Its constants were chosen on the BSDS500 validation split, with training/leaf/constants.py.
"""

from superbench.edges.leaf_large import fetch, predict
from superbench.edges.network import TRAINED_ON
from superbench.methods.leaf.recipe import Recipe, leaf_method

RECIPE = Recipe(
    network=lambda rgb, lab: predict(rgb),
    lab_weights=(0.7, 1.4, 1.4),
    position_weight=1070.0,
    small_cell_area=1600,
    start_position=0.56,
    start_boundary=0.56,
    smoothness=87.0,
    embedding_weight=61.0,
    edge_scale=0.03,
    iterations=4,
)

METHOD = leaf_method(RECIPE, title="LEAF-large", trained_on=TRAINED_ON, download=fetch)
