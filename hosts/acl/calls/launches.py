"""What a host program's launch asks for: the kernel, its configuration and the bytes of its arguments."""

from collections.abc import Mapping

import numpy as np

from davsim.base.errors import CompileError, suggest
from davsim.frontend.c_types import Member
from davsim.frontend.values import VALUE_BYTES, Value, unpack
from davsim.hosts.acl.runtime import Request, Runtime
from davsim.hosts.cxx.build import HostKernel
from davsim.hosts.cxx.process import Call

Kernels = Mapping[tuple[int, int], HostKernel]


def submit_launch(runtime: Runtime, kernels: Kernels, call: Call) -> None:
    if call.name == "launch_by_name":
        name, length, block_dim, stream, address, count = call.words
        kernel = _named(kernels, runtime.process.read(name, length).decode(), count, call)
        values = unpack(runtime.process.read(address, count * VALUE_BYTES))
        arguments = [_converted(runtime, *pair) for pair in zip(kernel.info.parameters, values, strict=True)]
    else:
        unit, number, block_dim, stream, *addresses = call.words
        kernel = kernels[unit, number]
        if call.name == "plain_call":
            file, line, *_ = kernel.info.frame
            raise CompileError(f"{file}:{line}: the host calls {kernel.info.name} without <<<...>>>")
        sizes = [parameter.ctype.size_bytes for parameter in kernel.info.parameters]
        arguments = list(map(runtime.process.read, addresses, sizes))
    runtime.submit(Request(kernel.program(), block_dim, arguments), stream)


def pointer_arguments(request: Request) -> dict[str, int]:
    """By the names of their parameters."""
    pairs = zip(request.program.main.kernel.parameters, request.arguments, strict=True)
    return {item.name: int.from_bytes(data, "little") for item, data in pairs if item.ctype.kind == "pointer"}


def _named(kernels: Kernels, name: str, count: int, call: Call) -> HostKernel:
    by_name = {kernel.info.name: kernel for kernel in kernels.values()}
    if name not in by_name:
        advice = suggest(name, by_name) if by_name else "add the kernel's file"
        raise CompileError(f"{call.file}:{call.line}: no file defines the kernel {name}; {advice}")
    wanted = len(by_name[name].info.parameters)
    if count != wanted:
        raise CompileError(f"{call.file}:{call.line}: {name} takes {wanted} arguments, not {count}")
    return by_name[name]


def _converted(runtime: Runtime, parameter: Member, value: Value) -> bytes:
    """As the vendor's generated function takes it: a struct by its address, and a number converted as in C."""
    ctype, call = parameter.ctype, runtime.misuse.call
    if ctype.kind == "struct" and (value.kind == "p" or (value.kind, value.size_bytes) == ("s", ctype.size_bytes)):
        return runtime.process.read(value.bits, ctype.size_bytes)
    if ctype.kind == "pointer" and value.kind in "piu":
        return value.bits.to_bytes(8, "little", signed=True)
    if ctype.dtype is not None and value.kind in "iuf":
        with np.errstate(all="ignore"):
            return np.array(value.number).astype(ctype.dtype).tobytes()
    raise CompileError(f"{call.file}:{call.line}: the argument for {parameter.name} is not a {ctype.name}")
