"""The decorators through which all code is compiled."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

from superbench.fingerprint import module_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy's error model drops the zero test before each division, which would stop loops vectorising.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "fastmath": False}


def cache_root() -> Path:
    """Where compiled code is kept."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("superbench") / "kernels")


def _cache_folder(module: str) -> Path:
    # numba watches only a function's own file; the digest covers its callees in other files too.
    return cache_root() / f"{module}-{module_digest(module)}"


def _compile_cached[Function: Callable[..., Any]](function: Function, fastmath: set[str]) -> Function:
    compiled = numba.njit(fastmath=fastmath, **_OPTIONS)(function)
    config: Any = numba.config
    if config.DISABLE_JIT:
        return function
    usual_folder, config.CACHE_DIR = config.CACHE_DIR, str(_cache_folder(function.__module__))
    with suppress(RuntimeError):  # No writable folder: compile in every process.
        compiled.enable_caching()
    config.CACHE_DIR = usual_folder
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
    """Compile a function that only compiled code calls."""
    return cast(Function, numba.njit(**_HELPER_OPTIONS)(function))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A `helper` that is always inlined. For small functions in hot loops."""
    return cast(Function, numba.njit(forceinline=True, **_HELPER_OPTIONS)(function))
