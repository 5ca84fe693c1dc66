"""A VTA's sizes, as its `vta_config.json` gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from davsim.base.documents import read_json
from davsim.base.errors import ArgumentError, FileError, NotModelledError, suggest
from davsim.base.files import PathLike

VERSIONS = ("0.0.1", "0.0.2")
SPACES = ("DRAM", "UOP", "WGT", "INP", "ACC")
DRAM, UOP, WGT, INP, ACC = range(len(SPACES))
UOP_BYTES = 4

_DEFAULTS = {
    "LOG_BATCH": 0,
    "LOG_BLOCK": 4,
    "LOG_UOP_BUFF_SIZE": 15,
    "LOG_INP_BUFF_SIZE": 15,
    "LOG_WGT_BUFF_SIZE": 18,
    "LOG_ACC_BUFF_SIZE": 17,
}
_WIDTHS = {"LOG_INP_WIDTH": 3, "LOG_WGT_WIDTH": 3, "LOG_ACC_WIDTH": 5, "LOG_OUT_WIDTH": 3}
_NUMBERS = (*_DEFAULTS, *_WIDTHS, "LOG_BLOCK_IN", "LOG_BLOCK_OUT")
_SYNTHESIS_ONLY = ("HW_FREQ", "HW_CLK_TARGET", "ALU_EN", "MUL_EN", "GEMM_II", "TALU_II")
_FAST_BOARD = "ultra96"


@dataclass(frozen=True)
class Config:
    version: str
    batch: int
    block_in: int
    block_out: int
    buffer_bytes: tuple[int, ...]
    """By space."""
    bus_bytes: int
    clock_mhz: int

    def element_bytes(self, space: int) -> int:
        tensors = {WGT: self.block_out * self.block_in, INP: self.batch * self.block_in, ACC: 4 * self.lanes}
        return tensors.get(space, UOP_BYTES)

    @property
    def lanes(self) -> int:
        """Numbers in an element of ACC."""
        return self.batch * self.block_out

    def index_bits(self, space: int) -> int:
        return (self.buffer_bytes[space] // self.element_bytes(space)).bit_length() - 1


def load_config(source: PathLike | Mapping[str, Any] | None, version: str | None = None) -> Config:
    """`version` goes before the file's own. What the file leaves out is as in the default configuration."""
    settings, origin = _settings(source), "config" if isinstance(source, Mapping) else source
    for key, value in settings.items():
        if key not in (known := (*_NUMBERS, "TARGET", "HW_VER", *_SYNTHESIS_ONLY)):
            raise FileError(f"{origin}: unknown key {key!r}; {suggest(key, known)}")
        if key in _NUMBERS and (type(value) is not int or not 0 <= value <= 26):
            raise FileError(f"{origin}: {key} must be a whole number from 0 to 26, not {value!r}")
        if value != _WIDTHS.get(key, value):
            raise NotModelledError(f"{origin}: {key} is {value}; only 8-bit operands and 32-bit sums are modelled")
    version = version or str(settings.get("HW_VER", VERSIONS[-1]))
    if version not in VERSIONS:
        raise ArgumentError(f"unknown VTA version {version!r}; choose from {', '.join(VERSIONS)}")
    logs = {**_DEFAULTS, **settings}
    blocks = (1 << logs.get(f"LOG_BLOCK_{side}", logs["LOG_BLOCK"]) for side in ("IN", "OUT"))
    buffers = (0, *(1 << logs[f"LOG_{name}_BUFF_SIZE"] for name in SPACES[1:]))
    bus_bytes, clock_mhz = (16, 333) if str(settings.get("TARGET")).lower() == _FAST_BOARD else (8, 100)
    config = Config(version, 1 << logs["LOG_BATCH"], next(blocks), next(blocks), buffers, bus_bytes, clock_mhz)
    bits = [config.index_bits(space) for space in (WGT, INP, ACC)]
    if min(bits) < 1 or sum(bits) > 8 * UOP_BYTES or not 1 <= config.index_bits(UOP) <= 13:
        raise FileError(f"{origin}: with these buffer sizes the indices do not fit a micro-op and an instruction")
    return config


def _settings(source: PathLike | Mapping[str, Any] | None) -> Mapping[str, Any]:
    if source is None or isinstance(source, Mapping):
        return source or {}
    settings = read_json(source)
    if not isinstance(settings, dict):
        raise FileError(f"{source}: a vta_config.json holds one object")
    return settings
