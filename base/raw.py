"""Raw memory for compiled code. An address is an int64, and nothing here checks one."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from davsim.base.numba_internals import cgutils

Record = Any
"""A reference to one element of a structured dtype: fields are attributes, and assignment writes through."""

_BYTES = ir.IntType(8).as_pointer()
_WORD = ir.IntType(64)


def primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """A Numba intrinsic: `typer` takes the argument types and returns a signature and a code generator."""
    return cast(Callable[..., Any], intrinsic(typer))


def _element(kind: Any) -> Any:
    return kind.instance_type if isinstance(kind, types.NumberClass) else kind.dtype


@primitive
def pointer(_: Any, address: Any, element: Any) -> Any:
    """`pointer(address, np.float32)[i]`"""
    result = types.CPointer(_element(element))

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(result))

    return result(types.int64, element), generate


@primitive
def record(_: Any, address: Any, layout: Any, index: Any) -> Any:
    """Element `index` of an array of the structured dtype `layout` that starts at `address`."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        start = builder.add(args[0], builder.mul(args[2], _WORD(layout.dtype.size)))
        return builder.inttoptr(start, context.get_value_type(layout.dtype))

    return layout.dtype(types.int64, layout, types.int64), generate


@primitive
def address_of(_: Any, reference: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.ptrtoint(args[0], _WORD)

    return types.int64(reference), generate


@primitive
def reinterpret(_: Any, value: Any, source: Any, target: Any) -> Any:
    """The bits of `source(value)` as a `target` of the same width."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(_element(target)))

    return _element(target)(_element(source), source, target), generate


def _call(context: Any, builder: Any, address: Any, values: Any, kinds: Any) -> Any:
    items = zip(cgutils.unpack_tuple(builder, values), kinds, strict=True)
    words = [context.cast(builder, item, kind, types.int64) for item, kind in items]
    return builder.call(builder.inttoptr(address, ir.FunctionType(_WORD, [_WORD] * len(words)).as_pointer()), words)


@primitive
def call(_: Any, function: Any, arguments: Any) -> Any:
    """Calls the C function at an address with a tuple of integers. It takes int64s and returns one."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _call(context, builder, args[0], args[1], arguments)

    return types.int64(types.int64, arguments), generate


@primitive
def copy_bytes(_: Any, target: Any, source: Any, size_bytes: Any) -> Any:
    """The two ranges may overlap."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        cgutils.raw_memmove(builder, builder.inttoptr(args[0], _BYTES), builder.inttoptr(args[1], _BYTES), args[2], 1)
        return context.get_dummy_value()

    return types.none(types.int64, types.int64, types.int64), generate


@primitive
def set_bytes(_: Any, target: Any, value: Any, size_bytes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        cgutils.memset(builder, builder.inttoptr(args[0], _BYTES), args[2], args[1])
        return context.get_dummy_value()

    return types.none(types.int64, types.uint8, types.int64), generate


def c_function(name: str) -> Callable[..., Any]:
    """A function of the C library that takes pointers and integers, as a tuple, and returns a pointer or nothing."""

    def typer(_: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            symbol = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_BYTES, [], var_arg=True), name)
            return _call(context, builder, builder.ptrtoint(symbol, _WORD), args[0], arguments)

        return types.int64(arguments), generate

    typer.__name__ = name
    return primitive(typer)


@primitive
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once: to float32 if all three are that, or else to float64.

    The same on every host, and slow on the few that emulate it.
    """
    real = types.float32 if a == b == c == types.float32 else types.float64

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.fma(*args)

    return real(real, real, real), generate


@primitive
def trailing_zeros(_: Any, word: Any) -> Any:
    """64 for zero."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@primitive
def leading_zeros(_: Any, word: Any) -> Any:
    """64 for zero."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.ctlz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate
