"""scikit-image's SLICO, in which each cluster sets its own compactness."""

from functools import partial

from superbench.methods.base import Method
from superbench.methods.parameters import Parameter
from superbench.methods.skimage_slic import SLIC_OPTIONS, run_slic

METHOD = Method(
    title="SLICO (scikit-image)",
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
    corrects_count=False,
)
