"""The part of `simpler.task_interface` that scenes use. The real one needs simpler's native library."""

import ctypes
import struct
from dataclasses import dataclass, field
from enum import IntEnum
from types import SimpleNamespace
from typing import Any, NamedTuple

__all__ = ["ArgDirection", "CallConfig", "DataType", "TaskArgs", "TensorArgType", "scalar_to_uint64"]

ArgDirection = IntEnum("ArgDirection", "SCALAR IN OUT INOUT", start=0)
TensorArgType = IntEnum("TensorArgType", "INPUT OUTPUT INOUT OUTPUT_EXISTING NO_DEP", start=0)
DataType = IntEnum(
    "DataType",
    "FLOAT32 FLOAT16 INT32 INT16 INT8 UINT8 BFLOAT16 INT64 UINT64 UINT16 UINT32 BOOL FP8E4M3FN FP8E8M0 FP4E2M1",
    start=0,
)


class HostTensor(NamedTuple):
    tensor: Any
    """torch's, contiguous and on the CPU."""
    shape: tuple[int, ...]
    data_type: int


@dataclass
class TaskArgs:
    tensors: list[tuple[HostTensor, TensorArgType]] = field(default_factory=list)
    scalars: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """Of the tensors, for findings."""

    def add_tensor(self, tensor: HostTensor, tag: TensorArgType = TensorArgType.INPUT) -> None:
        self.tensors.append((tensor, tag))

    def add_scalar(self, word: int) -> None:
        self.scalars.append(word)


class CallConfig:
    """Of what a scene sets here, only the window of tasks matters to davsim."""

    def __init__(self) -> None:
        self.runtime_env = SimpleNamespace(ring_task_window=0)


def scalar_to_uint64(value: Any) -> int:
    """A Python float travels in single precision."""
    if isinstance(value, float):
        return int.from_bytes(struct.pack("<f", value), "little")
    if isinstance(value, ctypes.c_float | ctypes.c_double):
        return int.from_bytes(bytes(value), "little")
    return int(value.value if isinstance(value, ctypes._SimpleCData) else value) % (1 << 64)
