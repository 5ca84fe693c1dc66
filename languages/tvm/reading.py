"""Reads a device function of TVM, after the split from its host, into a `Kernel`.

Nodes are told by the names of their classes, so TVM is not imported.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from davsim.base.errors import NotModelledError
from davsim.isa.model.machine import Machine
from davsim.languages.tvm.ir.indices import ONE, ZERO, Index, Var, as_index, maximum, minimum
from davsim.languages.tvm.ir.statements import If, Instruction, Kernel, Loop, Names, Statement, Store
from davsim.languages.tvm.ir.values import (
    CUBE_MEMORIES,
    ELEMENTS,
    UNBOUNDED,
    Access,
    Buffer,
    Literal,
    Load,
    Number,
    Op,
    Parameter,
    Value,
    dense_strides,
)
from davsim.languages.tvm.selection.scalars import scalar_text

BLOCK, DOUBLE_BUFFER = "davsim.block", "davsim.double_buffer"
"""Attributes that keep a block's name and its wish for two copies, once TVM has dissolved the blocks."""

_SCOPES = {f"local.{memory}": memory for memory in ("UB", *CUBE_MEMORIES)}
_ARITHMETIC: dict[str, Callable[[Index, Index], Index]] = {
    "Add": Index.__add__,
    "Sub": Index.__sub__,
    "Mul": Index.__mul__,
    "FloorDiv": Index.__floordiv__,
    "FloorMod": Index.__mod__,
    "Min": minimum,
    "Max": maximum,
}
_OPPOSITES = {"LT": "GE", "LE": "GT", "GT": "LE", "GE": "LT", "EQ": "NE", "NE": "EQ", "And": "Or", "Or": "And"}
_FLAGS = ("set_flag", "wait_flag")
_WRITE = 2
_MOST_VARIANTS = 100
Guards = tuple[Index, ...]


def read_kernel(function: Any, name: str, origin: str, machine: Machine) -> Kernel:
    reader = _Reader(Kernel(name, origin, Names([name, *machine.target.instructions])), machine)
    reader.read(function)
    return reader.kernel


def _kind(node: Any) -> str:
    """The name of its class, or for a call that of its operator."""
    kind = type(node).__name__
    return str(getattr(node.op, "name", "a call of another function")).rpartition(".")[2] if kind == "Call" else kind


def _operands(node: Any) -> list[Any]:
    if type(node).__name__ == "Call":
        return list(node.args)
    if _kind(node) == "Select":
        return [node.condition, node.true_value, node.false_value]
    if _kind(node) == "Cast":
        return [node.value]
    return [getattr(node, side) for side in "ab" if hasattr(node, side)]


def _leaves(node: Any) -> list[Any]:
    return [leaf for operand in _operands(node) for leaf in _leaves(operand)] or [node]


def _dtype(node: Any) -> str:
    return str(node.ty.dtype)


def _indicator(guard: Index) -> Index:
    """One where it holds, and zero elsewhere."""
    return minimum(ONE, maximum(ZERO, guard + 1))


def _as_type(value: Value, dtype: str) -> Value:
    """A truth is a byte in memory."""
    return value if value.dtype == dtype else Op("cast", (value,), dtype)


class _Reader:
    def __init__(self, kernel: Kernel, machine: Machine) -> None:
        self.kernel, self._machine = kernel, machine
        self._indices: dict[Any, Index] = {}
        self._values: dict[Any, Value] = {}
        self._buffers: dict[Any, Buffer] = {}
        """By TVM's variable for the buffer, for a view of it, or for its pointer."""
        self._views: set[Any] = set()
        self._truths: dict[Any, bool] = {}
        """What is assumed of the conditions on indices in the store that is being read."""
        self._variants = 0
        self._loops: list[Var] = []
        self._homes: dict[Buffer, Var] = {}
        """The innermost loop around each allocation."""
        self._block, self._doubles = "", False

    def _refusal(self, cause: str) -> NotModelledError:
        return self.kernel.refusal(self._block, cause)

    def read(self, function: Any) -> None:
        declared = list(_declarations(function.body))
        sides = (side for buffer, _ in declared for side in (*buffer.ty.shape, *buffer.ty.strides))
        sizes = {leaf for side in sides for leaf in _leaves(side)}
        found: dict[Any, Buffer | Var | Parameter] = {}
        for var in function.params:
            if type(var.ty).__name__ == "PointerType":
                continue
            name, dtype = self.kernel.names.fresh(var.name), self._known(_dtype(var), var.name)
            if "int" in dtype:
                found[var] = number = Var(name, 0 if var in sizes else -math.inf)
                self._indices[var] = number.index
            else:
                found[var] = self._values[var] = Parameter(name, dtype)
        for buffer, pointer in declared:
            if pointer not in found:
                found[pointer] = self._buffers[pointer] = self._buffers[buffer] = self._global(buffer)
        for var in function.params:
            if var not in found:
                raise self._refusal(f"the pointer {var.name} belongs to no buffer, so its size is unknown")
            self.kernel.parameters.append(found[var])
        self.kernel.body = self._statement(function.body)

    # Buffers

    def _known(self, dtype: str, name: str) -> str:
        if dtype not in ELEMENTS:
            raise self._refusal(f"{name} has the type {dtype}; the types are {', '.join(ELEMENTS)}")
        return dtype

    def _stored_type(self, buffer: Any) -> str:
        dtype = str(buffer.ty.dtype)
        return "uint8" if dtype == "bool" else self._known(dtype, buffer.name)

    def _global(self, node: Any) -> Buffer:
        if node.ty.storage_scope != "global":
            raise self._refusal(
                f"{node.name} is in {node.ty.storage_scope} but lives outside one loop over blockIdx.x; "
                "move the stages that use it under that loop, with compute_at"
            )
        shape = tuple(map(self._index, node.ty.shape))
        strides = tuple(map(self._index, node.ty.strides)) or dense_strides(shape)
        if self._index(node.ty.elem_offset) != ZERO:
            raise self._refusal(f"{node.name} has an elem_offset; declare it with none")
        return Buffer(self.kernel.names.fresh(node.name), "GM", self._stored_type(node), shape, strides)

    def _allocate(self, node: Any) -> None:
        scope = str(node.ty.storage_scope)
        if scope not in _SCOPES:
            raise self._refusal(f"{node.name} is allocated in the scope {scope}; choose from {', '.join(_SCOPES)}")
        shape = tuple(as_index(max(int(min(self._index(side).high, UNBOUNDED)), 1)) for side in node.ty.shape)
        name, dtype = self.kernel.names.fresh(node.name), self._stored_type(node)
        buffer = Buffer(name, _SCOPES[scope], dtype, shape, within=frozenset(self._loops))
        strides = tuple(map(self._index, node.ty.strides))
        if buffer.memory == "UB" and all(stride.constant for stride in strides):
            buffer.strides = strides
        self._buffers[node] = buffer
        self.kernel.buffers.append(buffer)
        if self._loops:
            self._homes[buffer] = self._loops[-1]

    def _behind(self, pointer: Any) -> Buffer:
        """The buffer of a pointer that the schedule does its own arithmetic on, which fixes the layout."""
        while pointer not in self._buffers:
            if not _operands(pointer):
                raise self._refusal(f"the pointer {pointer} belongs to no buffer")
            pointer = _operands(pointer)[0]
        buffer = self._buffers[pointer]
        buffer.strides = buffer.strides or dense_strides(buffer.shape)
        return buffer

    def _access(self, node: Any, indices: Any) -> Access:
        buffer, found = self._buffers[node], tuple(map(self._index, indices))
        if node not in self._views:
            return Access(buffer, found)
        if self._stored_type(node) != buffer.dtype:
            raise self._refusal(f"{node.name} views {buffer.name} as another type")
        strides = tuple(map(self._index, node.ty.strides)) or dense_strides(tuple(map(self._index, node.ty.shape)))
        start = self._index(node.ty.elem_offset)
        return Access(buffer, (sum((a * b for a, b in zip(found, strides, strict=True)), start).recombined(),))

    def _double(self, buffer: Buffer) -> None:
        if loop := self._homes.get(buffer):
            buffer.turn = loop
            if loop not in self.kernel.turns:
                self.kernel.turns[loop] = self.kernel.names.fresh(f"{loop}_turn")

    # Statements

    def _statement(self, node: Any) -> list[Statement]:
        match _kind(node):
            case "SeqStmt":
                return [statement for item in node.seq for statement in self._statement(item)]
            case "AttrStmt":
                return self._attribute(node)
            case "For":
                return self._loop(node)
            case "IfThenElse":
                return self._branch(node.condition, lambda side: node.then_case if side else node.else_case)
            case "BufferStore":
                return self._store(node)
            case "Evaluate" if _kind(node.value) != "IntImm":
                return [self._handwritten(node.value)]
            case "AllocBuffer":
                self._allocate(node.buffer)
            case "DeclBuffer" if node.buffer not in self._buffers:
                self._buffers[node.buffer] = self._behind(node.data)
                self._views.add(node.buffer)
            case "Bind" if self._reads_memory(node.value):
                return self._store(node)
            case "Bind":
                self._bind(node.var, node.value)
            case "Evaluate" | "DeclBuffer":
                pass
            case other:
                raise self._refusal(f"the statement {other} has no translation")
        return []

    def _bind(self, var: Any, value: Any) -> None:
        if self._is_index(value):
            self._indices[var] = self._index(value)
        else:
            self._values[var] = self._value(value)

    def _attribute(self, node: Any) -> list[Statement]:
        outer = self._block, self._doubles
        if node.attr_key == BLOCK:
            self._block = node.value.value
        elif node.attr_key in (DOUBLE_BUFFER, "double_buffer_scope"):
            self._doubles = True
        elif node.attr_key in ("thread_extent", "virtual_thread"):
            tag, extent = str(node.node.thread_tag), self._index(node.value)
            if not tag.startswith("blockIdx."):
                raise self._refusal(f"a loop is bound to {tag}, and a core has no threads; bind only to blockIdx")
            var = Var(self.kernel.names.fresh(tag), 0, extent.high - 1)
            self._indices[node.node.var] = ZERO if extent == ONE else var.index
            self.kernel.grid.append((var, extent))
        body = self._statement(node.body)
        self._block, self._doubles = outer
        return body

    def _loop(self, node: Any) -> list[Statement]:
        start, extent = self._index(node.min), self._index(node.extent)
        if extent.high <= 1:
            self._indices[node.loop_var] = start
            body = self._statement(node.body)
            return body if extent == ONE else [If((extent - 1,), body)]
        var = Var(self.kernel.names.fresh(node.loop_var.name), 0, extent.high - 1)
        self._indices[node.loop_var] = start + var.index
        self._loops.append(var)
        body = self._statement(node.body)
        self._loops.pop()
        if any(map(int, node.annotations.get("software_pipeline_stage", ()))):
            for buffer in [buffer for buffer, home in self._homes.items() if home is var]:
                self._double(buffer)
        return [Loop(var, extent, body)]

    def _branch(self, condition: Any, side_of: Callable[[bool], Any]) -> list[Statement]:
        found: list[Statement] = []
        for side in (True, False):
            for guards in self._cases(condition, side):
                if (node := side_of(side)) is not None and all(guard.high >= 0 for guard in guards):
                    body, open_guards = self._statement(node), tuple(guard for guard in guards if guard.low < 0)
                    found += [If(open_guards, body)] if open_guards else body
        return found

    def _store(self, node: Any) -> list[Statement]:
        if (condition := self._open_condition(node.value)) is not None:
            self._variants += 1
            if self._variants > _MOST_VARIANTS:
                raise self._refusal("its conditions on indices make too many cases; pad in a stage of its own")

            def assume(holds: bool) -> Any:
                self._truths[condition] = holds
                return node

            found = self._branch(condition, assume)
            del self._truths[condition]
            return found
        target = self._variable(node.var) if _kind(node) == "Bind" else self._access(node.buffer, node.indices)
        store = Store(target, _as_type(self._value(node.value), target.buffer.dtype), self._block)
        if self._doubles:
            self._double(store.target.buffer)
            for source in self._sources(node.value) if store.target.buffer.memory == "GM" else ():
                self._double(self._buffers[source])
        return [store]

    def _variable(self, var: Any) -> Access:
        """One that is bound to a value from memory is an element in UB, since the memory may change."""
        if var not in self._buffers:
            name, within = self.kernel.names.fresh(var.name), frozenset(self._loops)
            self._buffers[var] = Buffer(name, "UB", self._stored_type(var), (ONE,), within=within, is_scratch=True)
            self.kernel.buffers.append(self._buffers[var])
        access = Access(self._buffers[var], (ZERO,))
        self._values[var] = _as_type(Load(access), _dtype(var))
        return access

    def _open_condition(self, node: Any) -> Any:
        """One on indices. It makes a store for each side, so that the other side's loads are not made."""
        node = self._decided(node)
        if self._truth(node) is not None:
            return None
        if _kind(node) in (*_OPPOSITES, "Not") and self._is_index(node):
            return node
        found = (self._open_condition(operand) for operand in _operands(node))
        return next((condition for condition in found if condition is not None), None)

    def _truth(self, node: Any) -> bool | None:
        """As far as the assumptions tell."""
        kind = _kind(node)
        if node in self._truths or kind not in ("And", "Or", "Not", "likely"):
            return self._truths.get(node)
        truths = [self._truth(operand) for operand in _operands(node)]
        if kind in ("And", "Or") and (kind == "Or") in truths:
            return kind == "Or"
        return None if None in truths else truths[0] != (kind == "Not")

    def _decided(self, node: Any) -> Any:
        """The part of a choice, or of a compound condition, that the assumptions leave."""
        kind, operands = _kind(node), _operands(node)
        if kind in ("Select", "if_then_else") and (truth := self._truth(operands[0])) is not None:
            return self._decided(operands[1 if truth else 2])
        if kind in ("And", "Or") and self._truth(node) is None:
            undecided = [operand for operand in operands if self._truth(operand) is None]
            return self._decided(undecided[0]) if len(undecided) == 1 else node
        return self._decided(operands[0]) if kind == "likely" else node

    def _handwritten(self, call: Any) -> Instruction:
        if _kind(call) not in ("call_extern", "call_pure_extern"):
            raise self._refusal(f"the operator {_kind(call)} has no translation")
        name, arguments = call.args[0].value, list(call.args)[1:]
        entry = self._machine.target.instructions.get(name)
        if entry is None:
            raise self._refusal(f"it calls {name}, which is no intrinsic of the {self._machine.name}")
        texts, reads, writes = [], list[Access](), list[Access]()
        for position, argument in enumerate(arguments):
            if _kind(argument) == "StringImm":
                texts.append(argument.value)
            elif type(argument.ty).__name__ == "PointerType":
                text, access, is_written = self._pointer(argument)
                texts.append(text)
                is_result = position == 0 and entry.signatures[0][0] == "dst"
                (writes if is_written or is_result else reads).append(access)
            elif self._reads_memory(argument) or isinstance(value := self._value(argument), Op):
                raise self._refusal(f"argument {position + 1} of {name} is neither an index, a constant nor a pointer")
            else:
                texts.append(
                    str(value.index) if isinstance(value, Number) and "int" in value.dtype else scalar_text(value)
                )
        if name in _FLAGS and len(arguments) == 3:
            self._note_event(texts, arguments[2])
        pipe = self._machine.pipes[entry.pipe]
        text = f"{name}({', '.join(texts)});"
        return Instruction(text, pipe, tuple(reads), tuple(writes), self._block, is_handwritten=True)

    def _note_event(self, texts: list[str], event: Any) -> None:
        by_number = {str(number): pipe for number, pipe in enumerate(self._machine.pipes)} | {"10": "FIX"}
        source, target = (by_number.get(text, text.removeprefix("PIPE_")) for text in texts[:2])
        for number in range(8):
            if _kind(event) == "StringImm":
                is_used = event.value == f"EVENT_ID{number}"
            else:
                is_used = self._index(event).low <= number <= self._index(event).high
            if is_used:
                self.kernel.written_events.add((source, target, number))

    def _pointer(self, node: Any) -> tuple[str, Access, bool]:
        """Its C, all that the instruction may touch through it, and whether that is said to be written."""
        if _kind(node) == "tvm_access_ptr":
            _, data, offset, extent, mode = node.args
            buffer, start = self._behind(data), self._index(offset)
            reach = Var("reach", 0, self._index(extent).high - 1)
            return buffer.pointer(start), Access(buffer, (start + reach.index,)), bool(int(mode) & _WRITE)
        if _kind(node) == "address_of" and _kind(load := node.args[0]) == "TensorLoad":
            buffer = self._behind(load.source)
            return buffer.pointer(self._access(load.source, load.indices).offset), buffer.anywhere(), False
        if _kind(node) not in ("Var", "buffer_data"):
            raise self._refusal(f"a pointer is made with {_kind(node)}; use access_ptr")
        return self._behind(node).name, self._behind(node).anywhere(), False

    # Expressions

    def _sources(self, node: Any) -> Iterator[Any]:
        if _kind(node) == "TensorLoad":
            yield node.source
        elif _kind(node) == "Let":
            yield from (*self._sources(node.value), *self._sources(node.body))
        elif _kind(node) == "Var" and node in self._values and node in self._buffers:
            yield node
        for operand in _operands(node):
            yield from self._sources(operand)

    def _reads_memory(self, node: Any) -> bool:
        return any(True for _ in self._sources(node))

    def _is_index(self, node: Any) -> bool:
        """Or a condition on indices."""
        kind = _kind(node)
        if kind in ("Var", "IntImm"):
            return kind == "IntImm" or node in self._indices
        is_integral = kind in (*_ARITHMETIC, *_OPPOSITES, "Not", "likely") or (
            kind == "Cast" and _dtype(node) in ("int32", "int64")
        )
        return is_integral and all(map(self._is_index, _operands(node)))

    def _index(self, node: Any) -> Index:
        kind = _kind(node)
        if kind == "IntImm":
            return as_index(int(node.value))
        if kind == "Var" and node in self._indices:
            return self._indices[node]
        if kind == "TensorLoad":
            raise self._refusal(f"an index or a condition depends on the data in {node.source.name}")
        if kind in ("Select", "if_then_else"):
            condition, if_true, if_false = _operands(node)
            ways = (map(_indicator, guards) for guards in self._cases(condition, True))
            holds = sum((math.prod(factors, start=ONE) for factors in ways), ZERO)
            return holds * self._index(if_true) + (ONE - holds) * self._index(if_false)
        operands = [self._index(operand) for operand in _operands(node)] if kind != "Var" else []
        if kind == "Cast":
            return operands[0]
        if kind in ("Div", "Mod") and min(operand.low for operand in operands) >= 0:
            kind = f"Floor{kind}"
        if kind not in _ARITHMETIC:
            raise self._refusal(f"the index {node} has no translation")
        return _ARITHMETIC[kind](*operands)

    def _cases(self, node: Any, holds: bool) -> list[Guards]:
        """The ways in which a condition holds, or fails. They exclude each other."""
        kind, operands = _kind(node), _operands(node)
        if kind in ("likely", "Not"):
            return self._cases(operands[0], holds == (kind == "likely"))
        if kind == "IntImm":
            return [()] if bool(node.value) == holds else []
        if kind not in _OPPOSITES:
            raise self._refusal(f"the condition {node} is no comparison of indices")
        kind = kind if holds else _OPPOSITES[kind]
        if kind in ("And", "Or"):
            first = self._cases(operands[0], holds if kind == "And" else not holds)
            both = [a + b for a, b in product(first, self._cases(operands[1], holds))]
            return both if kind == "And" else self._cases(operands[0], holds) + both
        excess = self._index(operands[0]) - self._index(operands[1])
        at_least, at_most = excess, excess * -1
        cases: dict[str, list[Guards]] = {
            "LT": [(at_most - 1,)],
            "LE": [(at_most,)],
            "GT": [(at_least - 1,)],
            "GE": [(at_least,)],
            "EQ": [(at_least, at_most)],
            "NE": [(at_most - 1,), (at_least - 1,)],
        }
        return cases[kind]

    def _value(self, node: Any) -> Value:
        node = self._decided(node)
        kind, dtype = _kind(node), _dtype(node)
        if (truth := self._truth(node)) is not None:
            return _as_type(Number(as_index(int(truth)), "int32"), dtype)
        if dtype != "bool" and self._is_index(node):
            return Number(self._index(node), dtype)
        match kind:
            case "FloatImm":
                return Literal(float(node.value), dtype)
            case "Var":
                return self._values[node]
            case "TensorLoad":
                return _as_type(Load(self._access(node.source, node.indices)), dtype)
            case "IntImm":
                return _as_type(Number(self._index(node), "int32"), dtype)
            case "Let":
                self._bind(node.var, node.value)
                return self._value(node.body)
            case "call_extern" | "call_pure_extern":
                raise self._refusal(f"it takes a value from the function {node.args[0].value}")
        name = "select" if kind == "if_then_else" else kind.lower()
        return Op(name, tuple(map(self._value, _operands(node))), dtype)


def _declarations(node: Any) -> Iterator[tuple[Any, Any]]:
    """The buffers that the split declared over the kernel's pointers, each with its pointer."""
    if _kind(node) == "SeqStmt":
        for item in node.seq:
            yield from _declarations(item)
    elif _kind(node) == "DeclBuffer":
        yield node.buffer, node.data
