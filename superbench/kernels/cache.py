"""Keeps compiled kernels on disk, in place of numba's cache. Only this and `simd` use numba's internals.

numba watches a kernel's own file alone, and trusts what it reads. Here a file is named by a digest of all
that the compiler sees, however it was imported, and it starts with a checksum.
"""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

_CHECKSUM_SIZE = hashlib.sha256().digest_size


def cache_root() -> Path:
    """Where compiled code is kept."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("superbench") / "kernels")


def _names(code: CodeType) -> list[str]:
    """The globals and attributes that some code mentions."""
    nested = [_names(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return sorted(set(code.co_names).union(*nested))


def _described(value: Any, names: list[str], seen: set[int]) -> Iterator[object]:
    """A kernel's bytecode, and that of its callees, and the value of every constant that they read."""
    match value:
        case Dispatcher() if id(value) not in seen:
            seen.add(id(value))
            function = value.py_func
            yield sorted(
                (key, sorted(x) if isinstance(x, set) else x) for key, x in value.targetoptions.items()
            )
            names = _names(function.__code__)
            read = [function.__globals__.get(name) for name in names]
            enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
            yield from _described((function.__code__, function.__defaults__, *read, *enclosed), names, seen)
        case Dispatcher():
            yield value.py_func.__module__, value.py_func.__qualname__
        case CodeType():
            yield value.co_code, value.co_names, value.co_varnames
            yield from _described(value.co_consts, names, seen)
        case tuple():
            yield len(value)
            for item in value:
                yield from _described(item, names, seen)
        case np.ndarray():
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        case ModuleType():
            yield value.__name__
            if value.__name__.partition(".")[0] not in ("numpy", "math"):
                yield from _described(tuple(vars(value).get(name) for name in names), [], seen)
        case type():
            yield value, getattr(value, "_fields", None)
        case _ if callable(value) and isinstance(definition := inspect.unwrap(value), FunctionType):
            # An intrinsic, which runs any code of its module while compiling.
            yield value.__name__, hashlib.sha256(Path(inspect.getfile(definition)).read_bytes()).digest()
        case _:
            yield value


class _Cache(caching.NullCache):
    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def _path(self, signature: Any) -> Path:
        config: Any = numba.config
        processor = self._kernel.targetctx.codegen().magic_tuple()
        tools = sys.version, numba.__version__, np.__version__, config.BOUNDSCHECK, int(config.OPT)
        everything = [processor, tools, signature, *_described(self._kernel, [], set())]
        digest = hashlib.sha256(repr(everything).encode()).hexdigest()[:24]
        return cache_root() / self._kernel.__module__ / f"{self._kernel.__name__}-{digest}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None if its file is missing or damaged."""
        # All that machine code needs. numba's own cache readies the compiler too, which takes 0.3 s.
        rtsys.initialize(context)
        with suppress(OSError):
            content = self._path(signature).read_bytes()
            checksum, code = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
            if hashlib.sha256(code).digest() == checksum:
                return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Write the compiled kernel. With no writable folder, every process compiles for itself."""
        if compiled.library.has_dynamic_globals:  # Addresses that hold in this process alone.
            return
        code, path = serialize.dumps(compiled._reduce()), self._path(signature)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(code).digest() + code)


def keep_on_disk(kernel: Any) -> None:
    """Cache what `numba.njit` returned, unless compilation is switched off."""
    if numba.extending.is_jitted(kernel):
        kernel._cache = _Cache(kernel)  # type: ignore[attr-defined]
