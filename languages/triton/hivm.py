"""The vendor's own operations that are left in the compiler's last module: flags, registers and buffers' addresses."""

from collections.abc import Callable
from functools import partial

from davsim.base.errors import NotModelledError
from davsim.frontend.ir.text import typed_value
from davsim.isa.model.instruction import Field
from davsim.languages.triton.mlir import Operation, llvm_type, memref
from davsim.languages.triton.writer import Writer

_CROSS_CORE_MODES = {"INTER_BLOCK": 0, "INTER_SUBBLOCK": 1, "INTRA_BLOCK": 2}
_ATOMIC_TYPES = {"f32": "f32", "f16": "f16", "bf16": "bf16", "i8": "s8", "i16": "s16", "i32": "s32"}

Lowering = Callable[[Writer, Operation, list[str]], str]
"""Takes the operands, and returns the result if there is one."""


def _label(operation: Operation, attribute: str) -> str:
    """The word inside an attribute such as `#hivm.pipe<PIPE_V>`."""
    return operation.attributes[attribute].partition("<")[2].removesuffix(">")


def _number(operation: Operation, attribute: str) -> str:
    return f"i64 {operation.attributes[attribute].partition(' : ')[0]}"


def pipe_number(out: Writer, name: str) -> str:
    operand = out.target.instructions["pipe_barrier"].operands[0]
    assert isinstance(operand, Field)
    numbers = {label: number for number, label in operand.labels}
    if name not in numbers:
        raise NotModelledError(f"the pipe {name}")
    return f"i64 {numbers[name]}"


def _pipe(out: Writer, operation: Operation, attribute: str) -> str:
    return pipe_number(out, _label(operation, attribute).removeprefix("PIPE_"))


def _flag(name: str, out: Writer, operation: Operation, operands: list[str]) -> str:
    event = operands[0] if operands else f"i64 {_label(operation, 'static_event_id').removeprefix('EVENT_ID')}"
    return out.issue(name, _pipe(out, operation, "set_pipe"), _pipe(out, operation, "wait_pipe"), event)


def _cross_core_flag(operation: Operation, operands: list[str]) -> str:
    return _number(operation, "static_flag_id") if "static_flag_id" in operation.attributes else operands[0]


def _signal_cores(out: Writer, operation: Operation, operands: list[str]) -> str:
    has_mode = "tsync_instr_mode" in operation.attributes
    mode = _label(operation, "tsync_instr_mode").removesuffix("_SYNCHRONIZATION") if has_mode else "INTRA_BLOCK"
    flag = out.assign("i64", f"shl {_cross_core_flag(operation, operands)}, 8")
    word = out.assign("i64", f"or {flag}, {1 | _CROSS_CORE_MODES[mode] << 4}")
    return out.issue("ffts_cross_core_sync", _pipe(out, operation, "tpipe"), word)


def _set_atomic(out: Writer, operation: Operation, _operands: list[str]) -> str:
    kind, element = _label(operation, "kind"), operation.attributes.get("type", "")
    if kind == "none":
        return out.issue("set_atomic_none")
    if kind not in ("add", "max", "min") or element not in _ATOMIC_TYPES:
        raise NotModelledError(f"an atomic {kind} of {element}")
    out.issue(f"set_atomic_{_ATOMIC_TYPES[element]}")
    return out.issue(f"set_atomic_{kind}")


def _set_control_bit(out: Writer, operation: Operation, _operands: list[str]) -> str:
    bit = out.assign("i64", f"shl i64 1, {typed_value(_number(operation, 'idx'))[1]}")
    word = out.assign("i64", f"or {out.issue('get_ctrl')}, {typed_value(bit)[1]}")
    if operation.attributes["enable"] == "false":
        word = out.assign("i64", f"xor {word}, {typed_value(bit)[1]}")
    return out.issue("set_ctrl", word)


def _flush_cache(out: Writer, operation: Operation, operands: list[str]) -> str:
    address = "ptr addrspace(1) null"
    if operands:
        view = memref(operation.types[0])
        start = out.assign(view.pointer, f"extractvalue {operands[0]}, 1")
        offset = out.assign("i64", f"extractvalue {operands[0]}, 2")
        address = out.assign(view.pointer, f"getelementptr {llvm_type(view.element)}, {start}, {offset}")
    is_entire = _label(operation, "mode") == "all_cache_lines"
    return out.issue("dcci", address, f"i64 {int(is_entire)}")


def _buffer_at(out: Writer, operation: Operation, operands: list[str]) -> str:
    """The operands are its address and then the sizes that the type leaves open.

    A double buffer whose loop has been unrolled away still has two addresses, of which either will do.
    """
    view = memref(operation.type)
    given = iter(operands[len(operands) - view.shape.count(None) :])
    sizes = [next(given) if size is None else f"i64 {size}" for size in view.shape]
    strides, packed = list[str](), "i64 1"
    for axis in reversed(range(len(sizes))):
        stated = view.strides[axis] if view.strides else None
        strides.insert(0, packed if stated is None else f"i64 {stated}")
        packed = out.assign("i64", f"mul {packed}, {typed_value(sizes[axis])[1]}")
    pointer = out.assign(view.pointer, f"inttoptr {operands[0]} to {view.pointer}")
    fields = {"0": pointer, "1": pointer, "2": f"i64 {view.offset or 0}"}
    fields |= {f"3, {axis}": size for axis, size in enumerate(sizes)}
    fields |= {f"4, {axis}": stride for axis, stride in enumerate(strides)}
    descriptor = f"{view.descriptor} zeroinitializer"
    for position, value in fields.items():
        descriptor = out.assign(view.descriptor, f"insertvalue {descriptor}, {value}, {position}")
    return descriptor


def _load_scalar(out: Writer, operation: Operation, operands: list[str]) -> str:
    kind = llvm_type(operation.type)
    return out.assign(kind, f"load {kind}, {operands[0]}")


LOWERINGS: dict[str, Lowering] = {
    "bitcast": lambda _out, _operation, operands: operands[0],  # A descriptor does not know its element type.
    "dcci": _flush_cache,
    "get_block_idx": lambda out, *_: out.geometry("block"),
    "get_block_num": lambda out, *_: out.geometry("blocks"),
    "get_sub_block_idx": lambda out, *_: out.geometry("subblock"),
    "get_sub_block_num": lambda out, *_: out.geometry("subblocks"),
    "get_sys_cnt": lambda out, *_: out.issue("get_sys_cnt"),
    "load_scalar": _load_scalar,
    "pipe_barrier": lambda out, operation, _: out.issue("pipe_barrier", _pipe(out, operation, "pipe")),
    "pointer_cast": _buffer_at,
    "set_atomic": _set_atomic,
    "set_ctrl": _set_control_bit,
    "set_ffts_base_addr": lambda out, _, operands: out.issue("set_ffts_base_addr", operands[0]),
    "set_flag": partial(_flag, "set_flag"),
    "set_mask_norm": lambda out, *_: out.issue("set_mask_norm"),
    "sync_block_set": _signal_cores,
    "sync_block_wait": lambda out, operation, given: out.issue("wait_flag_dev", _cross_core_flag(operation, given)),
    "wait_flag": partial(_flag, "wait_flag"),
}
"""By the operation's name after `hivm.hir.`."""
