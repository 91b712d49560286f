"""A numba type for SIMD vectors of 64 or 16 lanes, with elementwise operators.

LLVM stores such a vector in the CPU's vector registers. A sum over a set of rows therefore needs no
store per row, which a loop over an array cannot avoid.

The functions are numba intrinsics, callable only from compiled code: each receives the typing
context and the numba types of its arguments, and returns a signature and a code generator.
`full_like`, `where` and `maximum` are named after their NumPy equivalents.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

WIDE_LANES, NARROW_LANES = 64, 16
_INT32 = ir.IntType(32)

type Vector = Any
"""A value of type `SimdVector`, which exists only in compiled code."""

type Scalar = Any
"""A NumPy scalar in compiled code, where numba infers its type."""


class SimdVector(types.Type):  # type: ignore[misc]
    """The numba type of a vector of `lane_count` elements of `dtype`."""

    def __init__(self, dtype: DTypeLike, lane_count: int = WIDE_LANES) -> None:
        self.dtype, self.lane_count = dtype, lane_count
        super().__init__(name=f"SimdVector({dtype}, {lane_count})")


class _SimdVectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector_type: SimdVector) -> None:
        element_type = manager.lookup(vector_type.dtype).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(element_type, vector_type.lane_count))


register_model(SimdVector)(_SimdVectorModel)


def _define_intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = intrinsic(function)
    return compiled


def _emit_address(
    context: Any, builder: Any, vector_type: SimdVector, array_type: Any, array: Any, index: Any
) -> Any:
    llvm_type = context.get_value_type(vector_type)
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, llvm_type.as_pointer()), [index])


def _emit_broadcast(builder: Any, scalar: Any, lane_count: int) -> Any:
    undefined = ir.Constant(ir.VectorType(scalar.type, lane_count), ir.Undefined)
    first_lane = builder.insert_element(undefined, scalar, _INT32(0))
    return builder.shuffle_vector(
        first_lane, undefined, ir.Constant(ir.VectorType(_INT32, lane_count), None)
    )


def _define_load(array: Any, vector_type: SimdVector) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_emit_address(context, builder, vector_type, array, *args), align=1)

    return vector_type(array, types.intp), generate_code


@_define_intrinsic
def load_wide(_: Any, array: Any, index: Any) -> Any:
    """Read `array.reshape(-1, WIDE_LANES)[index]`."""
    return _define_load(array, SimdVector(array.dtype))


@_define_intrinsic
def load_narrow(_: Any, array: Any, index: Any) -> Any:
    """Read `array.reshape(-1, NARROW_LANES)[index]`."""
    return _define_load(array, SimdVector(array.dtype, NARROW_LANES))


@_define_intrinsic
def store_vector(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write `vector` to `array.reshape(-1, vector.lane_count)[index]`."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _emit_address(context, builder, vector, array, *args[:2]), align=1)

    return types.void(array, types.intp, SimdVector(array.dtype, vector.lane_count)), generate_code


@_define_intrinsic
def full_like(_: Any, template: Any, value: Any) -> Any:
    """Broadcast `value` to the type of the vector `template`, or to a wide vector for an array."""
    vector_type = template if isinstance(template, SimdVector) else SimdVector(template.dtype)

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _emit_broadcast(
            builder, context.cast(builder, args[1], value, template.dtype), vector_type.lane_count
        )

    return vector_type(template, value), generate_code


@_define_intrinsic
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Select each lane from `if_true` or `if_false`, according to `mask`."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(*args)

    return if_true(mask, if_true, if_true), generate_code


@_define_intrinsic
def increment_where(_: Any, counts: Any, mask: Any) -> Any:
    """Add 1 to the integer lanes of `counts` in which `mask` is true."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0], builder.sext(args[1], args[0].type))

    return counts(counts, mask), generate_code


@_define_intrinsic
def to_bits(_: Any, mask: Any) -> Any:
    """Convert a wide `mask` to a uint64 whose bit i is lane i."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.IntType(WIDE_LANES))

    return types.uint64(mask), generate_code


@_define_intrinsic
def has_true_lane(_: Any, mask: Any) -> Any:
    """Return whether `mask` is true in at least one lane."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(mask.lane_count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(mask), generate_code


@_define_intrinsic
def count_trailing_zeros(_: Any, bits: Any) -> Any:
    """Return the index of the lowest set bit of the nonzero uint64 `bits`."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.intp(types.uint64), generate_code


@_define_intrinsic
def count_set_bits(_: Any, bits: Any) -> Any:
    """Return the population count of the uint64 `bits`."""
    return types.intp(types.uint64), lambda context, builder, signature, args: builder.ctpop(*args)


def _emit_maximum(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@_define_intrinsic
def maximum(_: Any, first: Any, second: Any) -> Any:
    """Return the elementwise maximum of two floating-point vectors."""
    return first(first, first), lambda context, builder, signature, args: _emit_maximum(
        builder, *args
    )


@_define_intrinsic
def reduce_sum(_: Any, vector: Any) -> Any:
    """Return the pairwise sum of the lanes of a floating-point vector."""
    return _define_reduction(vector, ir.IRBuilder.fadd)


@_define_intrinsic
def reduce_max(_: Any, vector: Any) -> Any:
    """Return the maximum of the lanes of a floating-point vector."""
    return _define_reduction(vector, _emit_maximum)


def _define_reduction(vector: Any, combine: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        remaining = args[0]
        while (half := remaining.type.count // 2) > 0:
            mask_type = ir.VectorType(_INT32, half)
            low, high = (
                builder.shuffle_vector(
                    remaining, remaining, mask_type(list(range(start, start + half)))
                )
                for start in (0, half)
            )
            remaining = combine(builder, low, high)
        return builder.extract_element(remaining, _INT32(0))

    return vector.dtype(vector), generate_code


@_define_intrinsic
def compute_sqrt(_: Any, vector: Any) -> Any:
    """Return the elementwise square root."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function_type = ir.FunctionType(args[0].type, [args[0].type])
        name = f"llvm.sqrt.v{vector.lane_count}f{vector.dtype.bitwidth}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, name), args
        )

    return vector(vector), generate_code


def _define_operator(
    operation: Any, emit_float: Any, emit_integer: Any, is_comparison: bool = False
) -> None:
    @_define_intrinsic
    def apply_operator(_: Any, left: Any, right: Any) -> Any:
        emit = emit_float if isinstance(left.dtype, types.Float) else emit_integer
        result_type = SimdVector(types.boolean, left.lane_count) if is_comparison else left
        return result_type(left, left), lambda context, builder, signature, args: emit(
            builder, *args
        )

    overload(operation, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: apply_operator(a, b)) if isinstance(a, SimdVector) else None
    )


def _define_comparison(operation: Any, symbol: str) -> None:
    _define_operator(
        operation,
        lambda builder, a, b: builder.fcmp_ordered(symbol, a, b),
        lambda builder, a, b: builder.icmp_signed(symbol, a, b),
        is_comparison=True,
    )


_define_operator(operator.add, ir.IRBuilder.fadd, ir.IRBuilder.add)
_define_operator(operator.sub, ir.IRBuilder.fsub, ir.IRBuilder.sub)
_define_operator(operator.mul, ir.IRBuilder.fmul, ir.IRBuilder.mul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv, ir.IRBuilder.sdiv)
_define_operator(operator.or_, None, ir.IRBuilder.or_)
_define_comparison(operator.lt, "<")
_define_comparison(operator.gt, ">")
_define_comparison(operator.eq, "==")
