"""scikit-image's SLICO, in which each cluster sets its own compactness."""

from functools import partial

from superbench.methods.base import Method, Parameter
from superbench.methods.skimage_slic import SLIC_OPTIONS, run_slic

METHOD = Method(
    title="SLICO (scikit-image)",
    citation="van der Walt et al., “scikit-image: image processing in Python”, PeerJ 2:e453, 2014, "
    "after the adaptive SLIC of Achanta et al., IEEE TPAMI 34(11), 2012",
    segment=partial(run_slic, slic_zero=True),
    parameters={
        "compactness": Parameter(
            10.0,
            "Each cluster's first compactness, which grows to its largest colour distance.",
            minimum=1e-6,
        ),
        **SLIC_OPTIONS,
    },
    differences="It departs from the authors' program as `skimage-slic` does. M has no effect.",
)
