"""Buffers, accesses to their elements, and the expressions that are computed from those."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from davsim.languages.tvm.ir.indices import ZERO, Index, Var


class Element(NamedTuple):
    short: str
    """Its name in the instruction table."""
    c: str
    size_bytes: int


ELEMENTS = {
    "float16": Element("f16", "half", 2),
    "bfloat16": Element("bf16", "bfloat16_t", 2),
    "float32": Element("f32", "float", 4),
    **{f"int{bits}": Element(f"i{bits}", f"int{bits}_t", bits // 8) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": Element(f"u{bits}", f"uint{bits}_t", bits // 8) for bits in (8, 16, 32, 64)},
}
"""By TVM's names."""
BLOCK_BYTES, REPEAT_BYTES, FRACTAL_BYTES = 32, 256, 512
UNBOUNDED = 2**31 - 1
"""The side that TVM gives a local buffer when it finds no bound."""
CUBE_MEMORIES = ("L1", "L0A", "L0B", "L0C")


@dataclass(eq=False)
class Buffer:
    name: str
    memory: str
    dtype: str
    shape: tuple[Index, ...]
    """Constant, but in GM."""
    strides: tuple[Index, ...] = ()
    """In elements. Empty while the layout is the compiler's to choose."""
    size: int = 0
    """In elements, with padding. Zero in GM."""
    within: frozenset[Var] = field(default_factory=frozenset)
    """The loops that it is allocated in, so that no value in it outlives one of their iterations."""
    turn: Var | None = None
    """If it has two copies: the loop whose iterations use them in turn."""
    is_scratch: bool = False
    """The compiler made it."""
    address: int = 0

    @property
    def element(self) -> Element:
        return ELEMENTS[self.dtype]

    @property
    def per_block(self) -> int:
        return BLOCK_BYTES // self.element.size_bytes

    @property
    def copy_bytes(self) -> int:
        unit = FRACTAL_BYTES if self.memory in CUBE_MEMORIES else BLOCK_BYTES
        return math.ceil(self.size * self.element.size_bytes / unit) * unit

    @property
    def size_bytes(self) -> int:
        return self.copy_bytes * (2 if self.turn else 1)

    def pointer(self, offset: Index) -> str:
        return self.name if offset == ZERO else f"{self.name} + {offset}"

    def anywhere(self) -> "Access":
        return Access(self, (Var("any").index,))


def dense_strides(shape: tuple[Index, ...]) -> tuple[Index, ...]:
    return tuple(math.prod(shape[axis + 1 :], start=ZERO + 1) for axis in range(len(shape)))


@dataclass(frozen=True)
class Access:
    buffer: Buffer
    indices: tuple[Index, ...]
    """One for each axis, or one in all, which is then the offset."""

    @property
    def offset(self) -> Index:
        if len(self.indices) != len(self.buffer.shape):
            return self.indices[0]
        strides = self.buffer.strides or dense_strides(self.buffer.shape)
        return sum((index * stride for index, stride in zip(self.indices, strides, strict=True)), ZERO).recombined()

    def origin(self, axes: Collection[Var | None]) -> Index:
        """The offset where those axes are zero."""
        return self.offset.replace({axis: 0 for axis in axes if axis})

    def mapped(self, change: Callable[[Index], Index]) -> "Access":
        return Access(self.buffer, tuple(map(change, self.indices)))

    def __str__(self) -> str:
        return f"{self.buffer.name}[{self.offset}]"


@dataclass(frozen=True)
class Load:
    access: Access

    @property
    def dtype(self) -> str:
        return self.access.buffer.dtype


@dataclass(frozen=True)
class Literal:
    value: float
    dtype: str


@dataclass(frozen=True)
class Number:
    """An index, as a value of any type."""

    index: Index
    dtype: str


@dataclass(frozen=True)
class Parameter:
    """A real argument of the kernel."""

    name: str
    dtype: str


@dataclass(frozen=True)
class Op:
    name: str
    args: tuple["Value", ...]
    dtype: str


Value = Load | Literal | Number | Parameter | Op


def parts(value: Value) -> Iterator[Value]:
    """Itself, and all that it is computed from."""
    yield value
    if isinstance(value, Op):
        for argument in value.args:
            yield from parts(argument)


def loads(value: Value) -> list[Access]:
    return [part.access for part in parts(value) if isinstance(part, Load)]


def rewritten(value: Value, change: Callable[[Value], Value]) -> Value:
    """With `change` applied to each part, from the leaves up."""
    if isinstance(value, Op):
        value = replace(value, args=tuple(rewritten(argument, change) for argument in value.args))
    return change(value)
