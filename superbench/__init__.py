"""A benchmark for superpixel algorithms, with fast implementations of the methods it compares."""

import lazy_loader

__version__ = "0.2.0"

# The names of __init__.pyi load on first use, so that `superbench --help` imports neither numba nor pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
