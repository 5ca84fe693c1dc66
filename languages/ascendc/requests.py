"""The services that the basic API requests."""

import sys

import numpy as np

from davsim.base.errors import CompileError
from davsim.isa.numerics.dtypes import bf16
from davsim.languages.ascendc.calls import api_name
from davsim.sim.services import Request

# `Dump` in ascendc/basic/debug.h.
_DUMP = np.dtype(
    [
        *((name, "i8") for name in ("space", "address", "element_bits", "label", "count", "rank")),
        ("shape", "i8", 8),
        ("kind", "i8"),
    ]
)


def refuse(request: Request) -> int:
    """For a call that the vendor's headers let through, and that the chip cannot carry out."""
    site = request.site()
    frame = site.user_frames[0]
    raise CompileError(f"{frame.file}:{frame.line}: error: {api_name(site)} {request.text(request.arguments[0])}")


def stop(request: Request) -> int:
    """Ends the launch. An annotation in the recording has the finding."""
    request.stop = True
    return 0


def dump(request: Request) -> int:
    asked = np.frombuffer(request.read(request.arguments[0], _DUMP.itemsize), _DUMP)[0]
    kind, space, address = chr(asked["kind"]), int(asked["space"]), int(asked["address"])
    dtype = bf16.storage if kind == "b" else np.dtype(f"{kind}{asked['element_bits'] // 8}")
    data = request.bytes_from(space, address)[: asked["count"] * dtype.itemsize]
    values = data[: len(data) // dtype.itemsize * dtype.itemsize].view(dtype)
    position = request.engine.hardware.machine.memories[space].name
    words = [f"{value:f}" if kind in "fb" else str(value) for value in values.astype(float if kind in "fb" else dtype)]
    shape = tuple(asked["shape"][: asked["rank"]].tolist()) or (len(words),)
    size = int(np.prod(shape))
    table = np.array(words[:size] + ["-"] * (size - len(words))).reshape(shape)
    heading = f"desc={asked['label']}, addr={address:x}, data_type={dtype.name}, position={position}"
    text = np.array2string(table, sys.maxsize, separator=", ", formatter={"all": str}, threshold=sys.maxsize)
    print(f"DumpTensor: {heading}, dump_size={asked['count']}\n{text}")
    return 0
