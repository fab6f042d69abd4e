"""A numba type for eight float32 values that are computed on at once.

LLVM vectorises long, simple loops by itself. It does not vectorise a feature vector, and on rows as
short as a superpixel's window its set-up and remainder loops cost more than the work. `Lanes` covers
those cases. It supports + − * /, with another `Lanes` or a number, and comparisons, which give a mask
for `where` and `any_lane`. LLVM maps it to AVX, SSE or NEON, whichever the machine has.

LLVM turns `store(a, i, where(mask, x, load(a, i)))` into a masked store, which is slow on AMD processors.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from superbench.kernels.jit import inline

LANES = 8
LANE_INDEX = np.arange(LANES, dtype=np.float32)
RUN = 16  # The comparisons that `rises_above` makes at once.
type Lanes = Any

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)
_PREFETCH_STEPS = 3  # In whole `Lanes`.
_READ_DATA_INTO_L2 = [ir.IntType(32)(flag) for flag in (0, 2, 1)]

# Callers leave out an intrinsic's first argument, which a type checker cannot know.
intrinsic: Callable[[Any], Any] = extending.intrinsic


class _VectorType(types.Type):
    def __init__(self, name: str, llvm_type: ir.Type) -> None:
        self.llvm_type = llvm_type
        super().__init__(name)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _VectorType) -> None:
        super().__init__(manager, numba_type, numba_type.llvm_type)


_lanes = _VectorType("Lanes", _FLOATS)
_mask = _VectorType("LaneMask", ir.VectorType(ir.IntType(1), LANES))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A vector as it is, and a number repeated in all lanes."""
    if isinstance(kind, _VectorType):
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code generation for `emit(builder, *vectors)`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        typed = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, value, kind) for value, kind in typed))

    return lower


def _define(
    function: Any, result: _VectorType, emit: Callable[..., Any], operand: _VectorType = _lanes
) -> None:
    """Teach numba a binary operator or built-in function."""
    type_callable(function)(lambda context: lambda a, b: result if operand in (a, b) else None)
    for kinds in ((operand, operand), (operand, types.Number), (types.Number, operand)):
        lower_builtin(function, *kinds)(_lowering(emit))


def _define_operators() -> None:
    for name, code in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
        for function in (getattr(operator, name), getattr(operator, f"i{name}")):
            _define(function, _lanes, lambda to, a, b, code=code: getattr(to, code)(a, b, flags=["contract"]))
    for function, sign in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">=")):
        _define(function, _mask, lambda to, a, b, sign=sign: to.fcmp_ordered(sign, a, b))
    _define(operator.and_, _mask, lambda to, a, b: to.and_(a, b), operand=_mask)


_define_operators()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [index]), _FLOATS.as_pointer())


def _is_plain_float32(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + 8]` of a C-ordered float32 array."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=4, typ=_FLOATS)

    return (_lanes(array, types.intp), emit) if _is_plain_float32(array) else None


def _hint(builder: Any, address: Any) -> None:
    operands = [builder.bitcast(address, cgutils.voidptr_t), *_READ_DATA_INTO_L2]
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in operands])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind), operands)


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """A hint to the cache to fetch `array.flat[index]` of any C-ordered array. It never faults."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        _hint(builder, builder.gep(data, [arguments[1]]))

    return types.void(array, types.intp), emit


@inline
def prefetch_around(array: Any, pixel: int, stride: int, length: int = 1) -> None:
    """`prefetch` a pixel of a flat map and those above and below it. A pixel has `length` values."""
    for row in (-stride, 0, stride):
        prefetch(array, (pixel + row) * length)


@intrinsic
def load_ahead(typing: Any, array: Any, index: Any) -> Any:
    """`load`, and a `prefetch` of what lies further along the row.

    A window spans more rows than the processor's own prefetcher can follow, so on a large image every new
    column of a window would wait for memory.
    """

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        address = _address(context, builder, *call)
        _hint(builder, builder.gep(address, [cgutils.intp_t(_PREFETCH_STEPS)]))
        return builder.load(address, align=4, typ=_FLOATS)

    return (_lanes(array, types.intp), emit) if _is_plain_float32(array) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """`array.flat[index : index + 8] = value`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = _as_vector(context, builder, arguments[2], signature.args[2])
        builder.store(vector, _address(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, value), emit) if _is_plain_float32(array) else None


@intrinsic
def repeat(typing: Any, number: Any) -> Any:
    """The number in all lanes."""
    return _lanes(number), _lowering(lambda builder, vector: vector)


@intrinsic
def pack(typing: Any, numbers: Any) -> Any:
    """A tuple of eight float32 numbers as lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _FLOATS(None)
        for lane, number in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
        return vector

    return _lanes(types.UniTuple(types.float32, LANES)), emit


@intrinsic
def gather(typing: Any, array: Any, index: Any, step: Any, first: Any, last: Any) -> Any:
    """`array.flat[index + step * np.clip(first + LANE_INDEX, 0, last)]`: one pixel of eight planes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, vector = context.make_array(array)(context, builder, arguments[0]), _FLOATS(None)
        start, stride, plane, highest = arguments[1:]
        for lane in range(LANES):
            wanted = builder.add(plane, plane.type(lane))
            for sign, limit in (("<", plane.type(0)), (">", highest)):
                wanted = builder.select(builder.icmp_signed(sign, wanted, limit), limit, wanted)
            place = builder.add(start, builder.mul(stride, wanted))
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, place, source.nitems)
            value = builder.load(builder.gep(source.data, [place]), typ=ir.FloatType())
            vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
        return vector

    return (_lanes(array, *[types.intp] * 4), emit) if _is_plain_float32(array) else None


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`np.where`, lane by lane."""
    return _lanes(_mask, chosen, otherwise), _lowering(lambda builder, *vectors: builder.select(*vectors))


@intrinsic
def any_lane(typing: Any, mask: Any) -> Any:
    """Whether the mask holds in any lane."""
    bits = ir.IntType(LANES)
    return types.boolean(_mask), _lowering(
        lambda to, mask: to.icmp_unsigned("!=", to.bitcast(mask, bits), bits(0))
    )


@intrinsic
def square_root(typing: Any, value: Any) -> Any:
    """The square root of each lane."""

    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32"), [vector]
        )

    return _lanes(_lanes), _lowering(emit)


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes, added in a fixed order."""

    def emit(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            partners = _INDICES([lane ^ distance for lane in range(LANES)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(_lanes), _lowering(emit)


@intrinsic
def equal_bits(typing: Any, numbers: Any, number: Any) -> Any:
    """Which of a tuple of eight integers equal the number, one bit each."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wanted = context.cast(builder, arguments[1], number, numbers.dtype)
        each = repeated = ir.VectorType(wanted.type, LANES)(None)
        for lane, value in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            each = builder.insert_element(each, value, ir.IntType(32)(lane))
            repeated = builder.insert_element(repeated, wanted, ir.IntType(32)(lane))
        bits = builder.bitcast(builder.icmp_signed("==", each, repeated), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(numbers, number), emit


@intrinsic
def rises_above(typing: Any, array: Any, starts: Any, high: Any, low: Any, threshold: Any) -> Any:
    """Whether `array[i + high] − array[i + low] > threshold` in a flat uint8 array, one bit for each i.

    From each of the two `starts`, i takes `RUN` steps of two. The byte after the last is read too.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, word = context.make_array(array)(context, builder, arguments[0]), ir.IntType(16)
        pairs = ir.VectorType(word, RUN)

        def even_bytes(index: Any) -> Any:
            if context.enable_boundscheck:
                last = builder.add(index, index.type(2 * RUN - 1))
                cgutils.do_boundscheck(context, builder, last, source.nitems)
            address = builder.bitcast(builder.gep(source.data, [index]), pairs.as_pointer())
            return builder.and_(builder.load(address, align=1, typ=pairs), pairs([255] * RUN))

        limit = builder.insert_element(pairs(None), arguments[4], word(0))
        limit = builder.shuffle_vector(limit, limit, ir.VectorType(ir.IntType(32), RUN)(None))
        masks = []
        for start in cgutils.unpack_tuple(builder, arguments[1]):
            first, second = (even_bytes(builder.add(start, offset)) for offset in arguments[2:4])
            masks.append(builder.icmp_signed(">", builder.sub(first, second), limit))
        both = builder.shuffle_vector(*masks, ir.VectorType(ir.IntType(32), 2 * RUN)(list(range(2 * RUN))))
        return builder.zext(builder.bitcast(both, ir.IntType(2 * RUN)), ir.IntType(64))

    return types.int64(array, types.UniTuple(types.intp, 2), types.intp, types.intp, types.int16), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest 1 in a uint64 that has one."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), emit


def whole_lanes(count: int) -> int:
    """`count`, rounded up to a multiple of the lane count."""
    return -(-count // LANES) * LANES
