"""Loads that ask the cache for what lies further along the row.

A window spans more rows than the processor's own prefetcher can follow, so on an image that does not fit in
the cache every new column of a window would wait for memory.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from superbench.kernels.jit import inline
from superbench.kernels.simd import LANES, Lanes, load

_AHEAD = 3 * LANES
_READ_DATA_INTO_L2 = [ir.IntType(32)(flag) for flag in (0, 2, 1)]


def _type_prefetch(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        hint = [builder.gep(data, [arguments[1]]), *_READ_DATA_INTO_L2]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in hint])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [data.type], kind), hint)

    return types.void(array, types.intp), emit


_prefetch: Any = intrinsic(_type_prefetch)


@inline
def load_ahead(array: np.ndarray, index: int) -> Lanes:
    """`load`, with a hint that never faults, even past the array's end."""
    _prefetch(array, index + _AHEAD)
    return load(array, index)
