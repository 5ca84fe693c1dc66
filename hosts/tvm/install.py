"""Registers the targets `davsim/CHIP`, and runs the kernels that TVM's host code launches."""

import ctypes
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tvm
from tvm.tirx.compilation_pipeline import PIPELINE_MAP

from davsim.base.errors import Error
from davsim.base.fingerprint import digest
from davsim.frontend.program import Program, build_program
from davsim.hosts.kernels.kernel import launch_with_arrays, make_source, saved_source
from davsim.hosts.python.session import Session
from davsim.hosts.tvm.pipeline import KEY, is_ours, launching, split, target_config
from davsim.isa.model.machine import Machine
from davsim.isa.numerics.dtypes import numpy_dtype
from davsim.isa.targets import chip_names, load_machine
from davsim.languages.tvm.compiler import Compiled
from davsim.languages.tvm.ir.values import Buffer
from davsim.sim.device import Device

_SESSION_CHIP = "npu"
"""The target `davsim/npu` stands for the session's chip."""


def install(session: Session) -> None:
    for chip in (*chip_names(), _SESSION_CHIP):
        tvm.target.register_tag(f"{KEY}/{chip}", target_config(chip), override=True)
    for name in ("s_tir", "tirx"):
        PIPELINE_MAP[name] = partial(_pipeline, session, PIPELINE_MAP[name])


def _pipeline(session: Session, usual: Callable[..., Any], **options: Any) -> tuple[Any, ...]:
    """One of TVM's pipelines, which is unchanged for other targets."""
    lower, *finishers = usual(**options)

    def lower_any(module: Any) -> Any:
        ours = [(var, function) for var, function in module.functions_items() if is_ours(function)]
        if not ours:
            return lower(module)
        try:
            hosts = {var: _host(session, var.name_hint, function) for var, function in ours}
        except Error as error:
            session.fail(error)
            raise
        return lower(tvm.IRModule({**dict(module.functions_items()), **hosts}, attrs=module.attrs))

    return lower_any, *finishers


def _host(session: Session, name: str, function: Any) -> Any:
    """What is left for the CPU: checking the arguments, allocating in global memory, and launching."""
    target = function.attrs["target"]
    chip = str(target.attrs["model"])
    machine = session.machine if chip in (_SESSION_CHIP, session.machine.name) else load_machine(chip)
    host, kernels = split(name, function, machine)
    names = {}
    for symbol, kernel in kernels.items():
        program = build_program(
            make_source(saved_source("tvm", kernel.name, kernel.source), (), None), machine, None, None
        )
        # The host finds a kernel among TVM's global functions, where nearly all would be main_kernel.
        names[symbol] = f"davsim_{kernel.name}_{digest(kernel.source, repr(kernel.parameters), machine.describe())}"
        tvm.register_global_func(names[symbol], partial(_launch, session, machine, kernel, program), override=True)
    return launching(host, names).with_attr("target", target.host.with_host(target.host))


def _launch(session: Session, machine: Machine, kernel: Compiled, program: Program, *words: Any) -> int:
    """The host passes the kernel's arguments, and then the extent of each block index."""
    arguments, extents = words[: len(kernel.parameters)], words[len(kernel.parameters) :]
    if min(extents) <= 0:
        return 0
    values = [
        _array(value, item, kernel.element_count(item, arguments)) if isinstance(item, Buffer) else value
        for item, value in zip(kernel.parameters, arguments, strict=True)
    ]
    with session.calling("launch"):
        session.report(launch_with_arrays(Device(machine, session.options), program, values, math.prod(extents)))
    return 0


def _array(pointer: ctypes.c_void_p | None, buffer: Buffer, count: int) -> Any:
    address = pointer.value if pointer else None
    memory = (ctypes.c_char * (count * buffer.element.size_bytes)).from_address(address) if address else bytearray()
    return np.frombuffer(memoryview(memory), numpy_dtype(buffer.dtype))
