"""What an entry of an instruction table says.

An instruction has one list of operands, which is what a record stores. It includes the registers that the instruction
reads, captured at issue, so a record can be executed, costed and shown with no other state. The C++ declarations,
operand checks, disassembly and reference page all follow from the entry.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property
from typing import Any

import numpy as np

from davsim.isa.model.records import Kind, Op, OperandInfo
from davsim.isa.numerics.dtypes import DType

SYMBOL_PREFIX = "davsim."
"""With a form's symbol after it, the linker name of that overload."""

Native = Callable[..., int]
Types = Mapping[str, DType]
"""The element type of each address and scalar operand. One that is left out is absent."""


@dataclass(frozen=True)
class Address:
    name: str
    space: int
    align: int = 1
    """In bytes; 0 for the size of an element."""
    as_integer: bool = False
    """Passed as a number, not as a pointer."""
    default: int = 0
    """For signatures that leave it out."""


@dataclass(frozen=True)
class Field:
    """An integer. A value beyond `bits` is cut as the hardware would cut it, and reported if that matters."""

    name: str
    bits: int = 64
    default: int = 0
    """For signatures that leave it out."""
    signed: bool = False
    is_bool: bool = False
    labels: tuple[tuple[int, str], ...] = ()
    scoped_labels: bool = True
    """C++ may give a label as a scoped enumeration, which does not convert to an integer by itself."""


@dataclass(frozen=True)
class Scalar:
    """A value of an element type, held as its bits."""

    name: str


@dataclass(frozen=True)
class Register:
    name: str
    index: int


Operand = Address | Field | Scalar | Register


@dataclass(frozen=True)
class Packed:
    """A 64-bit argument that holds several fields: the first bit of each, by name."""

    name: str
    starts: Mapping[str, int]
    widths: Mapping[str, int] = field(default_factory=dict)
    """Of the fields that have fewer bits there than their operands hold."""
    rests: Mapping[str, int] = field(default_factory=dict)
    """Where the remaining, high bits of such a field start, if the word has them."""


@dataclass(frozen=True)
class Spread:
    """An argument that is a C array, whose elements are these operands."""

    name: str
    operands: tuple[str, ...]


Signature = tuple[str | Packed | Spread, ...]


def layout(operands: tuple[Operand, ...]) -> np.dtype[Any]:
    """The structured type through which compiled code reads these operands by name."""
    return np.dtype([(operand.name, np.int64) for operand in operands])


Kernel = Callable[[Any], Native]
"""Given the numpy type of a lane, builds `compute(step, out, a, b, c, count)` over buffers of such lanes."""


@dataclass(frozen=True)
class Arithmetic:
    """Elements are loaded into lanes, computed on, and stored, which is where they round.

    The same driver then serves every plane of memory: values; definedness, where a lane is zero if its element is
    defined; and the float64 shadow.
    """

    lane: DType
    loads: tuple[DType | None, ...]
    """What the driver's load slots read; up to three."""
    kernel: Kernel
    depends: Kernel
    """The same computation over definedness: each output lane is the largest of the lanes that it depends on."""
    store: DType
    saturate: bool = False
    """Clamp to the stored type's finite range, and store NaN as zero."""
    exact: Kernel | None = None
    """The computation without its deliberate rounding, where `kernel` has some."""


@dataclass(frozen=True)
class Routine:
    run: Native
    """`run(step)`. It moves data only through `step.move`, `step.fill` and the arithmetic's loads and store."""
    arithmetic: Arithmetic | None = None


class Trait(Flag):
    """What the layers above need to know of an instruction, and cannot tell from its operands."""

    NONE = 0
    SELECTS = auto()
    """Each result is one of its inputs, but for the sign."""
    COPIES = auto()
    """It moves `src` to `dst`. If it also reads `dst`, it is an atomic sum."""
    CONVERTS = auto()
    """It gives `src0` in the type of `dst`."""
    ADDS = auto()
    """It adds or subtracts, so digits can cancel."""
    ACCUMULATES = auto()
    """Where it reads what it writes, it keeps a running sum."""
    SUMS = auto()
    """It adds up many terms at once."""
    EXPONENTIAL = auto()
    CROSS_CORE = auto()
    """It raises or awaits a flag between cores."""
    READS_STATUS = auto()
    """It returns overflow bits, which are not modelled. See `Target.status`."""
    POINTER = auto()
    """One of `Target.pointer_forms`."""
    ROUTES = auto()
    """Its data decides which input goes where, though its footprint is fixed."""


@dataclass(frozen=True)
class Rounding:
    words: str
    """As in `toward zero`."""
    others: tuple[str, ...]
    """The instructions that differ from this one only in how they round."""


@dataclass(frozen=True, eq=False)
class Instruction:
    name: str
    pipe: int
    """Unless `plan` chooses another."""
    operands: tuple[Operand, ...]
    signatures: tuple[Signature, ...]
    """The argument lists that a kernel may call it with."""
    plan: Native
    """`plan(step)` runs at issue. From the operands alone, it gives the footprint and the mode, or rejects them."""
    cost: str
    summary: str
    types: tuple[Types, ...] = field(default_factory=lambda: ({},))
    routine: Callable[[Types, int], Routine] | None = None
    """What to execute for these types in the mode that `plan` chose. May raise NotModelledError."""
    kind: Kind = Kind.WORK
    late_plan: Native | None = None
    """`late_plan(step)` adds the footprint that depends on data. It may read what `plan` declared."""
    constants: tuple[int, ...] = ()
    """Lets instructions share a `plan` or `run`, which read these with `step.constant`."""
    returns: str = "void"
    """The C type of `step.result`, which `plan` or `run` sets. A last operand named `result` records it."""
    bounded: bool = False
    """The hardware's result is known only within a bound, not bit for bit."""
    estimate_error: float = 0
    """The worst relative error of the hardware's result, if that is only an estimate."""
    traits: Trait = Trait.NONE
    rounding: Rounding | None = None
    note: str = ""
    """How its model departs from the hardware. A run that executes it says so."""

    def forms(self) -> Iterator["Form"]:
        return (Form(self, signature, types) for signature in range(len(self.signatures)) for types in self.types)

    @cached_property
    def by_symbol(self) -> dict[str, "Form"]:
        """Its forms, the same objects each time. Of several with one symbol, the first."""
        return {form.symbol: form for form in reversed(list(self.forms()))}


@dataclass(frozen=True, eq=False)
class Form:
    """An instruction as one C++ overload."""

    instruction: Instruction
    signature_index: int
    types: Types

    @property
    def signature(self) -> Signature:
        return self.instruction.signatures[self.signature_index]

    @cached_property
    def symbol(self) -> str:
        return ".".join([self.instruction.name, str(self.signature_index), *(t.name for t in self.types.values())])

    @cached_property
    def arguments(self) -> tuple[str | Packed, ...]:
        """The signature with its arrays spread out: one entry per word that the kernel hands over."""
        return tuple(
            word for item in self.signature for word in (item.operands if isinstance(item, Spread) else (item,))
        )

    @cached_property
    def op(self) -> Op:
        instruction = self.instruction
        passed = {
            name
            for signature in instruction.signatures
            for item in signature
            for name in (
                item.starts if isinstance(item, Packed) else item.operands if isinstance(item, Spread) else [item]
            )
        }
        return Op(instruction.name, tuple(self._info(item, passed) for item in instruction.operands), instruction.cost)

    def _info(self, operand: Operand, passed: set[str]) -> OperandInfo:
        match operand:
            case Register():
                return OperandInfo(operand.name, "register")
            case Field() if operand.name in passed or operand.name == "result":
                return OperandInfo(operand.name, "field", labels=operand.labels)
            case Address() if operand.name in self.types:
                return OperandInfo(operand.name, "address", operand.space, self.types[operand.name].name)
            case Scalar() if operand.name in self.types:
                return OperandInfo(operand.name, "scalar", dtype=self.types[operand.name].name)
        return OperandInfo(operand.name, "absent")
