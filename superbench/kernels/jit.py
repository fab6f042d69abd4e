"""The decorators through which all code is compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba

from superbench.kernels.cache import keep_on_disk
from superbench.kernels.memory import keep_freed_memory

keep_freed_memory()

# NumPy's error model drops the zero test before each division, which would stop loops vectorising.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "fastmath": False}


def _compile_cached[Function: Callable[..., Any]](function: Function, fastmath: set[str]) -> Function:
    compiled = numba.njit(fastmath=fastmath, **_OPTIONS)(function)
    keep_on_disk(compiled)
    return cast(Function, compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls: serial, without the GIL, and cached on disk."""
    return _compile_cached(function, set())


def vector_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` that may fuse multiply-adds and reorder sums, without which float sums stay scalar.

    The order is fixed at compile time, so results repeat on one machine. Infinities stay valid.
    """
    return _compile_cached(function, {"contract", "reassoc", "nsz"})


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only compiled code calls. Arithmetic on `Lanes` needs `inline` instead.

    A caller that was just compiled runs the helper's own code, and one from the cache its own copy. The two
    may fuse different multiply-adds, and so round differently.
    """
    return cast(Function, numba.njit(**_HELPER_OPTIONS)(function))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A `helper` that is always inlined. For small functions in hot loops, and for `Lanes`."""
    return cast(Function, numba.njit(forceinline=True, **_HELPER_OPTIONS)(function))
