"""`torch.npu`. There is one device, which answers to any number."""

import sys
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch

from davsim.hosts.pytorch.install import installed

from ._lacking import lacking
from ._streams import Event as Event
from ._streams import NPUGraph as NPUGraph
from ._streams import Stream as Stream
from ._streams import current_stream as current_stream
from ._streams import default_stream as default_stream
from ._streams import graph as graph
from ._streams import graph_pool_handle as graph_pool_handle
from ._streams import is_current_stream_capturing as is_current_stream_capturing
from ._streams import set_stream as set_stream
from ._streams import stream as stream
from ._streams import synchronize as synchronize

_WITHOUT_EFFECT = frozenset(
    ("init", "_lazy_init", "set_device", "empty_cache", "ipc_collect", "set_compile_mode", "set_option",
     "set_op_timeout_ms", "set_per_process_memory_fraction", "reset_accumulated_memory_stats")
)  # fmt: skip
"""They choose among devices, or tune the allocator or the vendor's built-in operators."""

# The device


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return True


def is_bf16_supported() -> bool:
    return True


def _is_in_bad_fork() -> bool:
    return False


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def device(device: Any) -> AbstractContextManager[None]:
    return nullcontext()


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16, torch.float32]


class DeviceProperties(NamedTuple):
    name: str
    total_memory: int
    cube_core_num: int
    vector_core_num: int
    L2_cache_size: int


def get_device_properties(device: Any = None) -> DeviceProperties:
    chip = installed().session.machine
    cube, vector = chip.core_count("cube"), chip.core_count("vector")
    return DeviceProperties(f"Ascend{chip.name}", chip.memory_bytes["GM"], cube, vector, chip.memory_bytes["L2"])


def get_device_name(device: Any = None) -> str:
    return get_device_properties().name


class _Config:
    @property
    def allow_internal_format(self) -> bool:
        return installed().allows_internal_formats

    @allow_internal_format.setter
    def allow_internal_format(self, allowed: bool) -> None:
        installed().allows_internal_formats = bool(allowed)


config = _Config()
matmul, conv = SimpleNamespace(allow_hf32=False), SimpleNamespace(allow_hf32=True)

# Memory


def memory_allocated(device: Any = None) -> int:
    npu = installed()
    with npu.session.calling("memory_allocated"):
        return npu.allocator.live_bytes


def max_memory_allocated(device: Any = None) -> int:
    return installed().allocator.peak_bytes


def reset_peak_memory_stats(device: Any = None) -> None:
    installed().allocator.peak_bytes = memory_allocated()


def mem_get_info(device: Any = None) -> tuple[int, int]:
    total_bytes = get_device_properties().total_memory
    return total_bytes - memory_allocated(), total_bytes


memory_reserved, max_memory_reserved = memory_allocated, max_memory_allocated
reset_max_memory_allocated = reset_peak_memory_stats

# Random numbers


def manual_seed(seed: int) -> None:
    installed().seed(int(seed))


manual_seed_all = manual_seed


def initial_seed() -> int:
    return installed().initial_seed


def get_rng_state(device: Any = "npu") -> torch.Tensor:
    return installed().generator.get_state()


def set_rng_state(new_state: torch.Tensor, device: Any = "npu") -> None:
    installed().generator.set_state(new_state)


def _ignore(*args: Any, **keywords: Any) -> None:
    pass


# The vendor's package has the functions above in this submodule too.
utils = sys.modules[f"{__name__}.utils"] = sys.modules[__name__]


def __getattr__(name: str) -> Any:
    if name in _WITHOUT_EFFECT:
        return _ignore
    raise lacking(__name__, name)
