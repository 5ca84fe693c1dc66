"""The arrays of one call of an operator: its inputs, and outputs of the types and shapes that its host code infers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.hosts.kernels.arguments import array_argument
from davsim.hosts.kernels.arrays import output, workspace
from davsim.hosts.op_host.calling import Description, Host, HostError, Node
from davsim.hosts.operators.layouts import Layout, element_type, in_bytes, in_elements
from davsim.hosts.projects.definition import (
    FORMAT_NAMES,
    FORMATS,
    PER_BYTE,
    PLAIN_FORMATS,
    TYPES,
    Choices,
    Definition,
    Slot,
    Tensor,
    numpy_type,
    type_text,
)

Value = Array | list[Array] | None
_MOST_SHOWN_BYTES = 1 << 20
"""Shape inference sees the data of an input up to this size, even if the operator does not declare that it needs to."""


def items_of(value: Value) -> list[Array]:
    return [] if value is None else value if isinstance(value, list) else [value]


def check_tensor_names(definition: Definition, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> None:
    """An input may also be given as an output, for a kernel that changes it in place."""
    names = [tensor.name for tensor in definition.inputs]
    others = [tensor.name for tensor in definition.outputs]
    for name in inputs:
        if name not in names:
            is_attribute = any(name == item.name for item in definition.attributes)
            hint = (
                "it is an output, so use --out"
                if name in others
                else suggest(str(name), names)
                if names
                else "it has none"
            )
            hint = "it is an attribute, so use --attr" if is_attribute else hint
            raise ArgumentError(f"{definition.name} has no input {name!r}; {hint}")
    for name in outputs:
        if name not in names + others:
            raise ArgumentError(f"{definition.name} has no output {name!r}; {suggest(str(name), others or names)}")
    required = [tensor.name for tensor in definition.inputs if not (tensor.optional or tensor.virtual)]
    if missing := [name for name in required if inputs.get(name) is None and outputs.get(name) is None]:
        raise ArgumentError(
            f"no array for the input{'s' * (len(missing) > 1)} {', '.join(missing)} of {definition.name}; "
            f"give each as in --arg '{missing[0]}=f32[33,1000]'"
        )


def _checked(tensor: Tensor, value: Any) -> Value:
    """A tensor with no declared types comes from the kernel's signature, which does not say whether it is a list."""
    is_list = isinstance(value, list | tuple)
    if value is None:
        return None
    if is_list and not tensor.dynamic and tensor.types:
        raise ArgumentError(f"{tensor.name}: it takes one array, not a list")
    listed = value if is_list else [value]
    items = [
        array_argument(np.asarray(item) if isinstance(item, np.generic) else item, tensor.name, "a tensor")
        for item in listed
    ]
    if len({item.dtype.name for item in items}) > 1:
        raise ArgumentError(f"{tensor.name}: the arrays of a list must have one type")
    return items if is_list or tensor.dynamic else items[0]


def kinds_in(row: Choices, types: Mapping[Slot, int], formats: Mapping[Slot, int]) -> dict[Slot, tuple[int, int]]:
    """Each tensor's type and format: those that are given, and else the likeliest that the combination allows."""
    first, nd = next(iter(types.values()), TYPES["FLOAT"]), FORMATS["ND"]
    return {
        slot: (
            types.get(slot, first if first in allowed or not allowed else allowed[0]),
            formats.get(slot, nd if nd in layouts or not layouts else layouts[0]),
        )
        for slot, (allowed, layouts) in row.items()
    }


class Tensors:
    """After it is made, `values` holds every input and output."""

    def __init__(
        self,
        definition: Definition,
        host: Host,
        attributes: Mapping[str, Any],
        given: Mapping[str, Any],
        formats: Mapping[str, str],
    ) -> None:
        self._definition, self._host, self.attributes = definition, host, attributes
        self.notes: list[str] = []
        self.doubtful: list[str] = []
        """The outputs whose shape is a guess that may well be wrong."""
        declared, checked = definition.tensors, dict[str, Value]()
        for (_, name), tensor in declared.items():
            if name in given:
                checked.setdefault(name, _checked(tensor, given[name]))
        self.values = {slot: checked.get(slot[1]) for slot in declared}
        self._wanted = [
            slot
            for slot, tensor in declared.items()
            if slot[0] == "output" and slot[1] not in given and not tensor.virtual
        ]
        for name in formats:
            if name not in (names := [name for _, name in declared]):
                raise ArgumentError(f"{definition.name} has no tensor {name!r}; {suggest(str(name), names)}")
        self._layouts = {slot: Layout.of(formats[slot[1]], slot[1]) for slot in declared if slot[1] in formats}
        self._formats = {slot: layout.format for slot, layout in self._layouts.items()}
        self._types = {
            slot: element_type(declared[slot], items[0])
            for slot, value in self.values.items()
            if (items := items_of(value))
        }
        self.kinds = self._choose_kinds()
        """Each tensor's type and format."""
        self._allocate()
        self.notes += [
            f"{slot[1]} holds {type_text(number)}, {PER_BYTE[number]} in each byte from the low bits up"
            for slot, (number, _) in self.kinds.items()
            if number in PER_BYTE and self.values[slot] is not None
        ]

    def _has_original(self, slot: Slot) -> bool:
        return slot in self._layouts and bool(self._layouts[slot].originals)

    def advice_on_formats(self) -> list[str]:
        """For a host function that has failed."""
        return [
            f"{slot[1]} is in {FORMAT_NAMES[layout]}; if the host code wants its shape before tiling, "
            f"give that as in --format '{slot[1]}={FORMAT_NAMES[layout]}:ND[100,200]'"
            for slot, (_, layout) in self.kinds.items()
            if layout not in PLAIN_FORMATS and self.values[slot] is not None and not self._has_original(slot)
        ]

    def _choose_kinds(self) -> dict[Slot, tuple[int, int]]:
        definition, types = self._definition, self._types
        for slot, tensor in definition.tensors.items():
            if slot not in types and ("input", tensor.type_of) in types:
                types[slot] = types["input", tensor.type_of]
        rows = definition.supporting(types, self._formats)
        if not rows:
            raise definition.refusal(types, self._formats)
        kinds = kinds_in(rows[0], types, self._formats)
        if "types" in definition.functions and any(
            len({n for row in rows for n in row[s][0]}) != 1 for s in self._wanted
        ):
            inferred = iter(self._host.call("types", self.node(kinds, {}))["types"])
            for slot, items in self._descriptions(kinds, {}).items():
                numbers = [next(inferred) for _ in items] if slot[0] == "output" else []
                # A call through aclnn never asks, so an answer that the definition rules out may go unnoticed.
                if (
                    slot in self._wanted
                    and numbers
                    and definition.supporting(types | {slot: numbers[0]}, self._formats)
                ):
                    types[slot] = numbers[0]
            kinds = kinds_in(definition.supporting(types, self._formats)[0], types, self._formats)
        return kinds

    def _shapes(self, slot: Slot) -> list[tuple[int, ...]]:
        """As stored, and counting elements."""
        return [in_elements(item, self._types[slot]) for item in items_of(self.values[slot])]

    def _model(self, tensor: Tensor) -> list[tuple[int, ...]]:
        """The shapes of the input that an output resembles, where nothing says better."""
        inputs = self._definition.inputs
        order = sorted(inputs, key=lambda other: (other.name != tensor.shape_of, other.dynamic != tensor.dynamic))
        found = next(filter(None, (self._shapes(("input", other.name)) for other in order)), [])
        return found if tensor.dynamic else found[:1]

    def _descriptions(
        self, kinds: Mapping[Slot, tuple[int, int]], shapes: Mapping[Slot, list[tuple[int, ...]]]
    ) -> dict[Slot, list[Description]]:
        described: dict[Slot, list[Description]] = {}
        for slot, tensor in self._definition.tensors.items():
            items, blank = items_of(self.values[slot]), Description(*kinds[slot])
            stored = self._shapes(slot)
            originals = self._layouts.get(slot, Layout(blank.format)).originals_of(stored, slot[1])
            described[slot] = []
            for item, shape, original in zip(items, stored, originals, strict=True):
                is_shown = slot[0] == "input" and (tensor.read_by_host or item.nbytes <= _MOST_SHOWN_BYTES)
                described[slot].append(replace(blank, shape=shape, data=item if is_shown else None, origin=original))
            if slot in self._wanted and not items:
                described[slot] = [blank] * (len(self._model(tensor)) if tensor.dynamic else 1)
            elif slot[0] == "output" and not (items or tensor.dynamic or tensor.virtual):
                described[slot] = [replace(blank, shape=(0,))]  # It is left out, but keeps its place.
            if slot in shapes:
                described[slot] = [
                    replace(item, shape=shape, origin=item.origin and (item.origin[0], shape))
                    for item, shape in zip(described[slot], shapes[slot], strict=True)
                ]
        return described

    def node(
        self,
        kinds: Mapping[Slot, tuple[int, int]] | None = None,
        shapes: Mapping[Slot, list[tuple[int, ...]]] | None = None,
    ) -> Node:
        return Node(self._definition, self._descriptions(kinds or self.kinds, shapes or {}), self.attributes)

    def node_for_tiling(self) -> Node:
        """The data of an input stays on the device, unless the definition says that the host reads it."""
        described = self._descriptions(self.kinds, {})
        for tensor in self._definition.inputs:
            if not (tensor.read_by_host or tensor.passed_as):
                slot: Slot = ("input", tensor.name)
                described[slot] = [replace(item, data=None, on_device=True) for item in described[slot]]
        return Node(self._definition, described, self.attributes)

    def _inferred_shapes(self) -> dict[Slot, list[tuple[int, ...]]]:
        outputs = {slot: items for slot, items in self._descriptions(self.kinds, {}).items() if slot[0] == "output"}
        blank: dict[Slot, list[tuple[int, ...]]] = {slot: [()] * len(items) for slot, items in outputs.items()}
        shapes = iter(self._host.call("shapes", self.node(shapes=blank))["shapes"])
        found = {slot: [next(shapes) for _ in items] for slot, items in outputs.items()}
        return {slot: list(map(tuple, items)) for slot, items in found.items() if None not in items}

    def _allocate(self) -> None:
        declared, inferred = self._definition.tensors, dict[Slot, list[tuple[int, ...]]]()
        for slot in self._wanted:
            layout, name = self.kinds[slot][1], slot[1]
            if self._has_original(slot) or (layout not in PLAIN_FORMATS and any(map(self._has_original, declared))):
                raise ArgumentError(f"{name}: give the shape that it has in {FORMAT_NAMES[layout]} with --out")
        if "shapes" in self._definition.functions:
            try:
                inferred = self._inferred_shapes()
            except HostError as error:
                if self._wanted:
                    names = ", ".join(name for _, name in self._wanted)
                    lines = [str(error), *self.advice_on_formats(), f"to go on without it, give {names} with --out"]
                    raise HostError("\n".join(lines)) from None
                self.notes.append(str(error))
        described = self._descriptions(self.kinds, {})
        for slot, shapes in inferred.items():
            given = [item.origin[1] if item.origin else item.shape for item in described[slot]]
            if items_of(self.values[slot]) and given != shapes and not declared[slot].shape_from_kernel:
                self.notes.append(f"shape inference gives {slot[1]} {_text(shapes)}, and {_text(given)} is used")
        for slot in self._wanted:
            tensor, name = declared[slot], slot[1]
            shapes = inferred.get(slot) or self._model(tensor)
            if not shapes or any(size < 0 for shape in shapes for size in shape):
                raise ArgumentError(
                    f"{name}: shape inference leaves its shape open; give it, as in --out '{name}=f32[64]'"
                )
            if slot not in inferred and not tensor.shape_of:
                self.notes.append(f"nothing infers the shape of {name}, so it has the first input's; see --out")
                if not self._looks_elementwise(shapes[0]):
                    self.doubtful.append(name)
            self._types[slot] = number = self.kinds[slot][0]
            if number in PER_BYTE:
                shapes, number = [in_bytes(shape, number, name) for shape in shapes], TYPES["UINT8"]
            dtype = numpy_type(number, name)
            arrays = [output(shape, dtype) for shape in shapes]
            if tensor.shape_from_kernel:  # The kernel need not fill it.
                arrays = [workspace(array.nbytes).view(dtype).reshape(array.shape) for array in arrays]
            self.values[slot] = arrays if tensor.dynamic else arrays[0]

    def _looks_elementwise(self, shape: tuple[int, ...]) -> bool:
        """Whether there is one output, and every input but for lists broadcasts to this shape."""
        inputs = (tensor.name for tensor in self._definition.inputs if not tensor.dynamic)
        return len(self._definition.outputs) == 1 and all(
            len(other) <= len(shape) and all(a in (1, b) for a, b in zip(other[::-1], shape[::-1], strict=False))
            for name in inputs
            for other in self._shapes(("input", name))
        )

    def fill_initial_values(self) -> None:
        """The framework does this before a launch, for outputs with `InitValue`."""
        for slot, tensor in self._definition.tensors.items():
            if slot[0] == "output" and tensor.initial:
                by_type = dict(zip(tensor.types, tensor.initial, strict=False))
                for item in items_of(self.values[slot]):
                    if not item.flags.writeable:
                        raise ArgumentError(f"{tensor.name}: this output is read-only")
                    item[...] = by_type.get(self.kinds[slot][0], tensor.initial[0])


def _text(shapes: list[tuple[int, ...]]) -> str:
    return ", ".join(str(list(shape)) for shape in shapes)
