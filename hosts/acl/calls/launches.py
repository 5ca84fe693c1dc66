"""What a host program's launch asks for: the kernel, its configuration and the bytes of its arguments."""

from collections.abc import Mapping

import numpy as np

from davsim.base.errors import CompileError, NotModelledError
from davsim.frontend.c_types import Member
from davsim.frontend.values import VALUE_BYTES, Value, unpack
from davsim.hosts.acl.runtime import Request, Runtime
from davsim.hosts.cxx.build import HostKernel, workspace_from_end
from davsim.hosts.cxx.process import Call
from davsim.hosts.projects.keyed import for_launch

LAUNCH_CALLS = ("launch", "launch_with_values", "plain_call")
"""The first two words of each are the key of its kernel."""


def submit_launch(runtime: Runtime, kernels: Mapping[tuple[int, int], HostKernel], call: Call) -> None:
    """Takes every call that has no handler."""
    if call.name not in LAUNCH_CALLS:
        raise NotModelledError(f"{_place(call)}{call.name} is not modelled")
    unit, number, block_dim, stream, *rest = call.words
    kernel = kernels[unit, number]
    name, parameters = kernel.info.name, kernel.info.parameters
    if call.name == "plain_call":
        file, line, *_ = kernel.info.frame
        raise CompileError(f"{file}:{line}: the host calls {name} without <<<...>>>")
    if call.name == "launch":
        arguments = list(map(runtime.process.read, rest, [item.ctype.size_bytes for item in parameters]))
    else:
        address, count = rest
        if count != len(parameters):
            raise CompileError(f"{_place(call)}{name} takes {len(parameters)} arguments, not {count}")
        values = unpack(runtime.process.read(address, count * VALUE_BYTES))
        arguments = [_converted(runtime, *pair) for pair in zip(parameters, values, strict=True)]
    program = for_launch(kernel, runtime.tiling_key, _place(call)).program()
    position = workspace_from_end(kernel.code.source.defines)
    if position is not None and arguments and program.core == "mix" and not any(arguments[-1 - position :][0]):
        what = f"gives {name} a null workspace, so under HAVE_WORKSPACE the kernel returns before it does anything"
        raise runtime.misuse.refuse("bad-operand", what)
    runtime.submit(Request(program, block_dim, arguments, kernel.notes), stream)


def pointer_arguments(request: Request) -> dict[str, int]:
    """By the names of their parameters."""
    pairs = zip(request.program.main.kernel.parameters, request.arguments, strict=True)
    return {item.name: int.from_bytes(data, "little") for item, data in pairs if item.ctype.kind == "pointer"}


def _place(call: Call) -> str:
    return f"{call.file}:{call.line}: " if call.file else ""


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
    raise CompileError(f"{_place(call)}the argument for {parameter.name} is not a {ctype.name}")
