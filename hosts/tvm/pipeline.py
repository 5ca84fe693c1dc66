"""Takes a scheduled module through TVM's lowering and its split into host and kernels, and compiles the kernels.

TVM's usual pipeline also flattens, vectorises and merges buffers. That is left out, since it would hide the loops, the
shapes and the names that the compiler works from.
"""

import re
from typing import Any, NamedTuple

import tvm
import tvm_ffi
from tvm import s_tir, tirx

from davsim.base.errors import NotModelledError
from davsim.isa.model.machine import Machine
from davsim.languages.tvm.compiler import Compiled, compile_kernel
from davsim.languages.tvm.reading import BLOCK, DOUBLE_BUFFER

KEY = "davsim"
"""Among the keys of a target, it marks ours."""
_AUTO_SYNC = "davsim.auto_sync"
_DOUBLING = ("double_buffer_scope", "double_buffer")


class Split(NamedTuple):
    host: Any
    """The host function, which launches each kernel by its name."""
    kernels: dict[str, Compiled]


def target_config(chip: str) -> dict[str, Any]:
    """Python cannot add a kind of target, and `ext_dev` is the spare one. Device type 1 lets it take CPU tensors."""
    return {"kind": "ext_dev", "keys": [KEY], "model": chip, "target_device_type": 1, "host": {"kind": "llvm"}}


def is_ours(function: Any) -> bool:
    target = function.attrs.get("target")
    return target is not None and KEY in target.keys


def split(name: str, function: Any, machine: Machine) -> Split:
    passes = s_tir.transform
    module = tvm.IRModule({name: function})
    for step in (
        passes.CanonicalizeLoop(),
        passes.LowerInitBlock(),
        passes.PlanAndUpdateBufferAllocationLocation(),
        passes.ConvertBlocksToOpaque(),
        passes.LiftThreadBinding(),
        passes.CompactBufferAllocation(),
        passes.UnifyThreadBinding(),
        passes.LowerMatchBuffer(),
        tirx.transform.Apply(_with_block_names),
        passes.LowerOpaqueBlock(),
    ):
        module = step(module)
    _require_binding(name, module[name].body, "")
    module = tirx.transform.SplitHostDevice()(module)
    auto_sync = bool(function.attrs.get(_AUTO_SYNC, True))
    kernels = {
        var.name_hint: compile_kernel(part, re.sub(r"\W", "_", var.name_hint), name, machine, auto_sync)
        for var, part in sorted(module.functions_items(), key=lambda item: item[0].name_hint)
        if var.name_hint != name
    }
    return Split(module[name], kernels)


def _with_block_names(function: Any) -> Any:
    def marked(block: Any) -> Any:
        body = block.body
        if any(key in block.annotations for key in _DOUBLING):
            body = tirx.AttrStmt(0, DOUBLE_BUFFER, 1, body)
        if block.name_hint not in ("", "root"):
            body = tirx.AttrStmt(0, BLOCK, tvm.ir.StringImm(block.name_hint), body)
        parts = block.iter_vars, block.reads, block.writes, block.name_hint, body, block.init
        return s_tir.SBlock(*parts, block.alloc_buffers, block.match_buffers, block.annotations)

    return function.with_body(tvm_ffi.structural_map(function.body, (s_tir.SBlock, marked)))


def _require_binding(function: str, node: Any, block: str) -> None:
    """TVM would build whatever is outside a binding for the CPU."""
    is_call = isinstance(node, tirx.Evaluate) and isinstance(node.value, tvm.ir.Call)
    if isinstance(node, tirx.BufferStore) or is_call:
        what = f"block {block} of {function}" if block else function
        raise NotModelledError(
            f"cannot lower {what}: it has no block binding, so it would run on the CPU; "
            'bind a loop around it with bind(loop, "blockIdx.x"), or move it under one with compute_at'
        )
    if isinstance(node, tirx.AttrStmt):
        if node.attr_key == "thread_extent":
            return
        block = node.value.value if node.attr_key == BLOCK else block
    inner = [getattr(node, part, None) for part in ("body", "then_case", "else_case")]
    for statement in node.seq if isinstance(node, tirx.SeqStmt) else inner:
        if statement is not None:
            _require_binding(function, statement, block)


def launching(host: Any, names: dict[str, str]) -> Any:
    """The host function, with each kernel's name replaced."""

    def renamed(text: Any) -> Any:
        return tvm.ir.StringImm(names[text.value]) if text.value in names else text

    return host.with_body(tvm_ffi.structural_map(host.body, (tvm.ir.StringImm, renamed)))
