"""Explicit float32 vectors for numba kernels.

The sampler's loops run a handful of times each, where the compiler's own vectoriser spends more
on set-up and remainders than on the work. A `Vector` is an LLVM vector, so LLVM maps it to AVX2,
AVX-512 or NEON. It has + - * / with vectors and numbers, and the functions here. Loads and stores
check no bounds: arrays come from `aligned_zeros`, with lengths from `padded`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, codegen, types
from numba.extending import lower_builtin, models, register_model, type_callable

from irtstudy.numerics.jit import device

_features = getattr(numba.config, "CPU_FEATURES", None)
LANES = (
    16 if "+avx512f" in (codegen.get_host_cpu_features() if _features is None else _features) else 8
)
# Two registers at a time, where one chain of dependent operations would leave the CPU waiting.
WIDE = 2 * LANES
WIDER = 4 * LANES

LOG2 = math.log(2)
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
intrinsic: Any = extending.intrinsic  # its type stubs know nothing of our vectors
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float32's low bits


def padded(length: int, width: int = LANES) -> int:
    return -(-length // width) * width


def aligned_zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector({width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


def _constant(element: ir.Type, values: list[Any]) -> ir.Constant:
    return ir.Constant(ir.VectorType(element, len(values)), values)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, _constant(_INT, list(lanes)))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    if isinstance(kind, Vector):
        return value
    number = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(_constant(_FLOAT, [0.0]), number, _INT(0))
    return _shuffle(builder, single, single, [0] * width)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    function = f"llvm.{name}.v{kind.count}f32"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, function), vectors
    )


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    pointer = ir.VectorType(context.get_data_type(kind.dtype), width).as_pointer()
    return builder.bitcast(builder.gep(data, [index], inbounds=True), pointer)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract", "nsz"))


def _choice(comparison: str) -> Callable[..., Any]:
    # As in Python's min and max, a NaN in the first argument comes through.
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, b, a), b, a)


def _on_vectors(operation: Callable[..., Any]) -> Callable[..., Any]:
    """The code generator that applies `operation` after spreading numbers over all lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = signature.return_type.width
        pairs = zip(values, signature.args, strict=True)
        return operation(builder, *(_as_vector(context, builder, *pair, width) for pair in pairs))

    return generate


def _define_operator(function: Any, operation: Callable[..., Any]) -> None:
    @type_callable(function)
    def infer(context: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, Vector)), None)

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(_on_vectors(operation))


for _name in ("add", "sub", "mul", "truediv"):
    for _operator in (_name, f"i{_name}"):
        _define_operator(getattr(operator, _operator), _arithmetic(f"f{_name[-3:]}"))
_add = _arithmetic("fadd")


def _lanewise(arity: int, operation: Callable[..., Any]) -> Any:
    """A function of a vector and further vectors or numbers."""
    generate = _on_vectors(operation)
    definitions: dict[int, Any] = {
        1: lambda typing, a: (a(a), generate),
        2: lambda typing, a, b: (a(a, b), generate),
        3: lambda typing, a, b, c: (a(a, b, c), generate),
        4: lambda typing, a, b, c, d: (a(a, b, c, d), generate),
    }
    return intrinsic(definitions[arity])


def _bits(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(_INT, vector.type.count))


def _each(vector: Any, value: int) -> ir.Constant:
    return _constant(_INT, [value] * vector.type.count)


def _scale_by_power(builder: Any, value: Any, rounded: Any) -> Any:
    exponent = builder.shl(_bits(builder, rounded), _each(value, 23))
    return builder.bitcast(builder.add(_bits(builder, value), exponent), value.type)


def _binary_exponent(builder: Any, value: Any) -> Any:
    above_root_half = builder.sub(_bits(builder, value), _each(value, 0x3F3504F3))
    return builder.sitofp(builder.ashr(above_root_half, _each(value, 23)), value.type)


minimum = _lanewise(2, _choice("<"))
maximum = _lanewise(2, _choice(">"))
absolute = _lanewise(1, lambda builder, a: _call(builder, "fabs", a))
# a b + c. Of two products in a sum, the compiler fuses either, as the code around them falls out.
multiply_add = _lanewise(3, lambda builder, *parts: _call(builder, "fmuladd", *parts))
# where_below(x, bound, a, b) is a in the lanes where x < bound, and b in the others.
where_below = _lanewise(
    4, lambda builder, x, bound, a, b: builder.select(builder.fcmp_ordered("<", x, bound), a, b)
)
# Keeps the compiler from simplifying (x + c) - c, which is how `exp2` rounds.
_rounded = _lanewise(1, lambda builder, a: _call(builder, "arithmetic.fence", a))
_times_power = _lanewise(2, _scale_by_power)
_exponent = _lanewise(1, _binary_exponent)


@intrinsic
def leading_byte(typing: Any, vector: Any, byte: Any) -> Any:
    """The floats whose sign and exponent are one byte of each lane: 0x3F is 0.5, 0xBF is -0.5."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, left = (
            _bits(builder, values[0]),
            builder.sub(_INT(24), builder.mul(values[1], _INT(8))),
        )
        single = builder.insert_element(_constant(_INT, [0]), left, _INT(0))
        shifted = builder.shl(bits, _shuffle(builder, single, single, [0] * vector.width))
        return builder.bitcast(builder.and_(shifted, _each(bits, -(1 << 24))), values[0].type)

    return vector(vector, types.int32), generate


@intrinsic(prefer_literal=True)
def full(typing: Any, value: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], value, width.literal_value)

    return Vector(width.literal_value)(value, width), generate


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, width: Any) -> Any:
    """array[index : index + width] of a float32 array, counted as if it were flat."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], width.literal_value)
        return builder.load(address, align=1)

    return Vector(width.literal_value)(array, types.intp, width), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], vector.width)
        builder.store(values[2], address, align=1)

    return types.void(array, types.intp, vector), generate


def _reduction(operation: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while half := vector.type.count // 2:
            halves = (_shuffle(builder, vector, vector, range(at, at + half)) for at in (0, half))
            vector = operation(builder, *halves)
        return builder.extract_element(vector, _INT(0))

    return intrinsic(lambda typing, vector: (types.float32(vector), generate))


total = _reduction(_add)
largest = _reduction(_choice(">"))


@intrinsic
def add_parts(typing: Any, start: Any, vector: Any) -> Any:
    """Add each part of a wider vector to `start`: in turn, so that products fuse with the sums."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, whole = values
        for at in range(0, vector.width, start.width):
            part = _shuffle(builder, whole, whole, range(at, at + start.width))
            result = _add(builder, result, part)
        return result

    return start(start, vector), generate


@intrinsic
def totals(typing: Any, array: Any, first: Any) -> Any:
    """The totals of LANES stored vectors, from number `first` on: cheaper than one at a time."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.mul(values[1], values[1].type(LANES))
        address = _address(context, builder, array, values[0], start, LANES)
        rows = [builder.load(builder.gep(address, [_INT(row)]), align=1) for row in range(LANES)]
        step = 1
        while len(rows) > 1:
            kept = [lane + (LANES if lane & step else 0) for lane in range(LANES)]
            swapped = [(lane ^ step) + (LANES if lane & step else 0) for lane in range(LANES)]
            rows = [
                builder.fadd(_shuffle(builder, a, b, kept), _shuffle(builder, a, b, swapped))
                for a, b in zip(rows[::2], rows[1::2], strict=True)
            ]
            step *= 2
        return rows[0]

    return Vector(LANES)(array, types.intp), generate


@device
def exp2(x: Any) -> Any:
    """2^x for |x| <= 125, to 2e-7: a degree-5 polynomial of the fraction, times exponent bits."""
    rounded = _rounded(x + _ROUNDER)
    f = x - _rounded(rounded - _ROUNDER)
    square = f * f  # Estrin's scheme, for a shorter chain than Horner's
    high = (0.0013264727 * f + 0.0096715126) * square + (0.055507337 * f + 0.24022242)
    return _times_power(high * square + (0.69314698 * f + 1.0), rounded)


@device
def decay(x: Any) -> Any:
    """2^-|x|, held above 2^-60 so that no product of two is a slow, denormal number."""
    return exp2(maximum(0.0 - absolute(x), -60.0))


@device
def exp(x: Any) -> Any:
    """e^x, held between 2^-125 and 2^125."""
    return exp2(minimum(maximum(x * (1 / LOG2), -125.0), 125.0))


@device
def log(x: Any) -> Any:
    """log x for positive x, by the series of 2 artanh on a mantissa within a factor sqrt 2 of 1."""
    exponent = _exponent(x)
    mantissa = _times_power(x, _ROUNDER - exponent)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    square = s * s
    return s * (((2 / 7 * square + 2 / 5) * square + 2 / 3) * square + 2.0) + exponent * LOG2
