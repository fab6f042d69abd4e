"""The registry of built-in methods. Each module defines `METHOD`, and is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from superbench.errors import InputError

if TYPE_CHECKING:
    from superbench.methods.base import Method

# Name → module in this package.
METHODS = {
    "leaf": "leaf",
    "leaf-large": "leaf_large",
    "avfs": "avfs",
    "pfs": "pfs",
    "slic": "slic",
    "etps": "etps",
    "etps-fast": "etps_fast",
    "fuzzy-slic": "fuzzy_slic",
    "scalp": "scalp",
    "scac": "scac",
    "gmmsp": "gmmsp",
    "sh": "sh",
    "disf": "disf",
    "sicle": "sicle",
    "hers": "hers",
    "dal-hers": "dal_hers",
    "lsc": "lsc",
    "snic": "snic",
    "ers": "ers",
    "seeds": "seeds",
    "crs": "crs",
    "ergc": "ergc",
    "turbopixels": "turbopixels",
    "ncut": "ncut",
    "rps": "rps",
    "fh": "fh",
    "skimage-slic": "skimage_slic",
    "skimage-slico": "skimage_slico",
    "skimage-watershed": "skimage_watershed",
    "skimage-quickshift": "skimage_quickshift",
    "grid": "grid",
}


def method_module(name: str) -> str:
    """The full name of the module that defines a built-in method."""
    if name not in METHODS:
        raise InputError(f"unknown method {name!r}; the methods: {', '.join(METHODS)}")
    return f"{__name__}.{METHODS[name]}"


def get_method(name: str) -> Method:
    """The built-in method of that name."""
    return import_module(method_module(name)).METHOD
