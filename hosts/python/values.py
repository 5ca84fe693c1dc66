"""Launches a kernel that a framework has compiled, with Python's values as its arguments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from davsim.base.errors import ArgumentError
from davsim.frontend.c_types import Member, encode
from davsim.frontend.program import Program
from davsim.golden.tensors import is_torch_tensor
from davsim.hosts.acl.runtime import Request
from davsim.hosts.kernels.kernel import launch_with_arrays
from davsim.hosts.python.session import Session
from davsim.sim.device import Device


def launch_with_values(session: Session, program: Program, values: Sequence[Any], block_dim: int) -> None:
    """Tensors on the device put it on their current stream. Arrays of the host are changed in place, at once."""
    streams = [stream for framework in session.frameworks if (stream := framework.stream_of(values)) is not None]
    with session.calling("launch"):
        if not streams:
            session.report(launch_with_arrays(Device(session.machine, session.options), program, values, block_dim))
            return
        pairs = zip(program.main.kernel.parameters, values, strict=True)
        arguments = [_argument(session, parameter, value) for parameter, value in pairs]
        session.runtime.submit(Request(program, block_dim, arguments), streams[0])


def _argument(session: Session, parameter: Member, value: Any) -> bytes:
    if parameter.ctype.kind != "pointer":
        return encode(value, parameter.ctype, parameter.name)
    if isinstance(value, bytes):  # A struct, which the framework would copy to the device.
        address = session.constant(value)
    elif is_torch_tensor(value) and value.device.type == "npu":
        address = value.data_ptr()
    elif value is None:
        address = 0
    else:
        raise ArgumentError(f"{parameter.name} is on the host, and other arguments are on the device; move it there")
    return np.int64(address).tobytes()
