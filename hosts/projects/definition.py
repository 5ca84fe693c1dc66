"""An operator as its host code defines it: tensors, attributes, and the combinations of types that it supports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from davsim.base.errors import ArgumentError, NotModelledError, suggest
from davsim.isa.numerics.dtypes import BY_CODE, dtype_named, short_name
from davsim.languages.ascendc.includes import OPERATOR_API

_NUMBERS = (OPERATOR_API / "graph" / "numbers.h").read_text()
TYPES = {name: int(number) for name, number in re.findall(r"X\((\w+), (\d+), \d+\)", _NUMBERS)}
TYPE_BITS = {int(number): int(bits) for number, bits in re.findall(r"X\(\w+, (\d+), (\d+)\)", _NUMBERS)}
FORMATS = {name: int(number) for name, number in re.findall(r"X\((\w+), (\d+)\)", _NUMBERS)}
TYPE_NAMES = {number: name for name, number in TYPES.items()}
FORMAT_NAMES = {number: name for name, number in FORMATS.items()}
PLAIN_FORMATS = {FORMATS[name] for name in ("ND", "NC", "NCL", "NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN")}
"""Those that only name the axes."""
PER_BYTE = {TYPES["INT4"]: 2, TYPES["UINT1"]: 8}
"""The types that are given as bytes, and how many elements each byte holds."""
_NUMPY_NAMES = {
    **{
        TYPES[name]: name.lower() for name in TYPES if re.fullmatch(r"U?INT(8|\d\d)|FLOAT16|BOOL|COMPLEX(64|128)", name)
    },
    TYPES["FLOAT"]: "float32",
    TYPES["DOUBLE"]: "float64",
    TYPES["BF16"]: "bfloat16",
}
_C_NAMES = {dtype.numpy_name: dtype.c_name for dtype in BY_CODE[1:] if dtype.bits >= 8}
_MOST_IN_A_ROW = 8
"""With more tensors, a refusal lists only those that would have to change."""
_MOST_LISTED = 40


def type_number(dtype: np.dtype[Any], name: str) -> int:
    for number, known in _NUMPY_NAMES.items():
        if known == dtype.name:
            return number
    raise ArgumentError(f"{name}: an operator cannot take an array of {dtype}")


def numpy_type(number: int, name: str) -> np.dtype[Any]:
    if number not in _NUMPY_NAMES:
        raise NotModelledError(f"{name}: davsim has no arrays of {type_text(number)}")
    return dtype_named(_NUMPY_NAMES[number])


def type_text(number: int) -> str:
    known = _NUMPY_NAMES.get(number)
    return short_name(dtype_named(known)) if known else TYPE_NAMES.get(number, str(number)).lower()


def c_type(number: int) -> str:
    name = _NUMPY_NAMES.get(number) or TYPE_NAMES[number].lower()
    return _C_NAMES.get(name) or {"int4": "int4b_t", "uint1": "uint8_t"}.get(name, name)


def format_number(text: str, name: str) -> int:
    by_folded = {known.upper(): number for known, number in FORMATS.items()} | {"NZ": FORMATS["FRACTAL_NZ"]}
    if (folded := str(text).upper().removeprefix("FORMAT_")) not in by_folded:
        raise ArgumentError(f"{name}: unknown format {text!r}; {suggest(folded, FORMATS)}")
    return by_folded[folded]


@dataclass(frozen=True)
class Tensor:
    """A declared input or output. Entry `i` of every tensor's `types` and `formats` makes one combination."""

    name: str
    optional: bool = False
    dynamic: bool = False
    """It is a list of tensors."""
    virtual: bool = False
    """The kernel has a parameter for it, which is null unless it is given."""
    types: Sequence[int] = ()
    formats: Sequence[int] = ()
    any_type: bool = False
    """Each of its types goes with every combination."""
    any_format: bool = False
    type_of: str = ""
    shape_of: str = ""
    initial: Sequence[float] = ()
    read_by_host: bool = False
    shape_from_kernel: bool = False
    passed_as: str = ""
    """`Array`, `Scalar` or `ScalarList`, if aclnn takes its values from the host."""
    views: str = ""
    """What aclnn does with one that is not contiguous: `copied` by AutoContiguous, or `kept` by IgnoreContiguous."""
    version: int = 0
    """The first version of the aclnn interface that takes it."""


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    """As the method of `OpAttrDef` that declares it: `Int`, `ListFloat` and so on."""
    default: Any
    required: bool
    version: int = 0


Slot = tuple[str, str]
"""`input` or `output`, and the name. An output that is changed in place has the name of its input."""
Choices = dict[Slot, tuple[Sequence[int], Sequence[int]]]
"""The types and the formats that one combination allows each tensor. With none listed, any will do."""


@dataclass(frozen=True)
class Definition:
    name: str
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    attributes: Sequence[Attribute] = ()
    functions: frozenset[str] = frozenset()
    """Which of `types`, `shapes` and `tiling` the host code has."""
    settings: Mapping[str, str] = field(default_factory=dict)
    chips: Sequence[str] = ()
    communicates: bool = False
    """It names a group of devices, with `HcclGroup`."""
    launches_empty: bool = False
    """aclnn launches it even if no output has an element."""

    @property
    def tensors(self) -> dict[Slot, Tensor]:
        sides = (("input", self.inputs), ("output", self.outputs))
        return {(side, tensor.name): tensor for side, tensors in sides for tensor in tensors}

    def _combinations(self) -> Iterator[Choices]:
        def allowed(listed: Sequence[int], free: bool, row: int) -> Sequence[int]:
            return listed if free or len(listed) < 2 else [listed[min(row, len(listed) - 1)]]

        tensors = self.tensors
        lengths = [len(t.types) for t in tensors.values() if not t.any_type]
        lengths += [len(t.formats) for t in tensors.values() if not t.any_format]
        for row in range(max([1, *lengths])):
            yield {
                slot: (allowed(t.types, t.any_type, row), allowed(t.formats, t.any_format, row))
                for slot, t in tensors.items()
            }

    def supporting(self, types: Mapping[Slot, int], formats: Mapping[Slot, int]) -> list[Choices]:
        """The combinations that allow these, those with the most tensors in ND first."""
        found = [choices for choices in self._combinations() if not _changes(choices, types, formats)]
        return sorted(found, key=lambda row: sum(FORMATS["ND"] not in allowed for _, allowed in row.values()))

    def refusal(self, types: Mapping[Slot, int], formats: Mapping[Slot, int]) -> ArgumentError:
        def entry(name: str, allowed: Sequence[int], layouts: Sequence[int]) -> str:
            text = f"{name}={'|'.join(map(type_text, allowed)) or 'any'}"
            if formats and layouts:
                text += ":" + "|".join(FORMAT_NAMES.get(number, str(number)) for number in layouts)
            return text

        def line(choices: Choices) -> str:
            inputs = [entry(name, *allowed) for (side, name), allowed in choices.items() if side == "input"]
            outputs = [entry(name, *allowed) for (side, name), allowed in choices.items() if side == "output"]
            return " ".join([*inputs, "->", *outputs] if outputs else inputs)

        given = line({slot: ([n], [formats[slot]] if slot in formats else []) for slot, n in types.items()})
        rows, ending = list(dict.fromkeys(map(line, self._combinations()))), "it supports"
        if len(self.tensors) > _MOST_IN_A_ROW:
            changes = sorted((_changes(choices, types, formats) for choices in self._combinations()), key=len)
            rows = list(dict.fromkeys(" ".join(entry(slot[1], *item[slot]) for slot in item) for item in changes))
            ending = "the nearest that it supports have"
        if len(rows) > _MOST_LISTED:
            rows[_MOST_LISTED:] = [f"and {len(rows) - _MOST_LISTED} more"]
        narrow = sorted({number for tensor in self.tensors.values() for number in tensor.types if number in PER_BYTE})
        rows += [f"(give {type_text(number)} as u8, with {PER_BYTE[number]} in each byte)" for number in narrow]
        return ArgumentError("\n  ".join([f"{self.name} does not support {given}; {ending}", *rows]))


def _changes(choices: Choices, types: Mapping[Slot, int], formats: Mapping[Slot, int]) -> Choices:
    """The part of a combination that the given types and formats do not meet."""
    return {
        slot: allowed
        for slot, allowed in choices.items()
        if any(
            slot in given and own and given[slot] not in own
            for given, own in zip((types, formats), allowed, strict=True)
        )
    }


def definition_from(described: Mapping[str, Any], chips: Sequence[str]) -> Definition:
    """From the driver's answer, as configured for the first of `chips` that it names."""
    configs = {config["chip"].lower(): config for config in described["configs"]}
    config: Mapping[str, Any] = next((configs[chip] for chip in chips if chip in configs), {})

    def tensors(side: str) -> list[Tensor]:
        own = {item["name"]: {key: value for key, value in item.items() if value} for item in config.get(side, ())}
        return [Tensor(**item | own.get(item["name"], {})) for item in described[side] or config.get(side, ())]

    inputs = [
        replace(tensor, read_by_host=True) if i in described["read_inputs"] else tensor
        for i, tensor in enumerate(tensors("inputs"))
    ]
    return Definition(
        described["name"],
        inputs,
        tensors("outputs"),
        [Attribute(**item) for item in described["attributes"]],
        frozenset(step for step in ("types", "shapes", "tiling") if described[step]),
        dict(config.get("settings", ())),
        list(configs),
        bool(described["communicates"]),
        bool(described["launches_empty"]),
    )
