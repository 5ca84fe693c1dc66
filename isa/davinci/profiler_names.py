"""What the vendor's profiler and simulator call cores, pipes, instructions and metrics."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from davsim.base.arrays import Array
from davsim.isa.davinci.common.hardware import FIX, MTE1, MTE2, MTE3, M, S, V
from davsim.isa.model.machine import Core

PIPE_NAMES = {
    # The name, where it is sorted, and its colour.
    S: ("SCALAR", 1, "startup"),
    MTE1: ("MTE1", 3, "thread_state_running"),
    M: ("CUBE", 4, "background_memory_dump"),
    FIX: ("FIXP", 5, "thread_state_unknown"),
    MTE2: ("MTE2", 6, "thread_state_iowait"),
    V: ("VECTOR", 7, "cq_build_failed"),
    MTE3: ("MTE3", 8, "rail_response"),
}
FLAG_COLOURS = {"SET_FLAG": "black", "WAIT_FLAG": "yellow"}

_MNEMONICS = {
    "pipe_barrier": "BAR",
    "copy_gm_to_ubuf": "MOV_OUT_TO_UB",
    "copy_ubuf_to_gm": "MOV_UB_TO_OUT",
    "copy_gm_to_cbuf": "MOV_OUT_TO_L1",
    "copy_cbuf_to_gm": "MOV_L1_TO_OUT",
    r"copy_gm_to_cbuf_multi_nd2nz\w*": "MOV_OUT_TO_L1_MULTI_ND2NZ",
    r"copy_\w+_align_b\d+": "MOV_SRC_TO_DST_ALIGN",
    "load_(cbuf|gm)_to_(ca|cb|cbuf)": "LOAD_2D",
    "mad": "MMAD",
    "copy_matrix_cc_to_(gm|cbuf)": "FIX_L0C_TO_DST",
    "set_vector_mask": "MOVEMASK",
    "ffts_cross_core_sync": "SET_CROSS_CORE",
}
_FLAG_PIPES = {"S": "SCALAR", "V": "VEC", "M": "CUBE", "FIX": "FIXP"}


class SubCore(NamedTuple):
    """A cube core and the two vector cores beside it share a number."""

    number: int
    vector: int | None

    def __str__(self) -> str:
        return f"core{self.number}." + ("cubecore0" if self.vector is None else f"veccore{self.vector}")

    @property
    def sort_index(self) -> int:
        return 3 * self.number + (1 if self.vector is None else 2 + self.vector)

    @property
    def core(self) -> Core:
        return Core("cube", self.number) if self.vector is None else Core("vector", 2 * self.number + self.vector)


def sub_core(core: Core) -> SubCore:
    return SubCore(*divmod(core.index, 2)) if core.kind == "vector" else SubCore(core.index, None)


def mnemonic(intrinsic: str) -> str:
    return next((name for pattern, name in _MNEMONICS.items() if re.fullmatch(pattern, intrinsic)), intrinsic.upper())


def detail(name: str, operands: str) -> str:
    """The operands of the instruction with this mnemonic, from their disassembly."""
    values = [_FLAG_PIPES.get(value, value) for value in re.findall(r"=([^,]*)", operands)]
    if name in FLAG_COLOURS and len(values) >= 3:
        return "PIPE:{},TRIGGERPIPE:{},FLAGID:{},".format(*values)
    if name == "BAR" and values:
        return f"PIPE:{values[0]}"
    return operands.replace("=", ":").replace(" ", "")


class CoreUse(NamedTuple):
    """The arrays have one entry per pipe."""

    cycles: int
    busy_cycles: Array
    stalled_cycles: Array
    global_bytes: Array


_METRIC_PIPES = {
    "aic": {"cube": M, "mte1": MTE1, "mte2": MTE2, "mte3": MTE3, "fixpipe": FIX, "scalar": S},
    "aiv": {"vec": V, "mte2": MTE2, "mte3": MTE3, "scalar": S},
}
_WITH_BANDWIDTH = ("aic_mte3", "aic_fixpipe", "aiv_mte2", "aiv_mte3")
_SCALAR_STALLS = {
    "aic": ("mte1_stall", "mte2_stall", "mte3_stall", "cube_stall"),
    "aiv": ("mte2_stall", "mte3_stall", "stall_by_ub", "vector_stall"),
}


def _columns(side: str) -> Iterable[str]:
    yield from (f"{side}_time(us)", f"{side}_total_cycles")
    for pipe in _METRIC_PIPES[side]:
        if pipe == "scalar":
            yield f"{side}_icache_miss_rate"
        yield from (f"{side}_{pipe}_time(us)", f"{side}_{pipe}_ratio")
        if f"{side}_{pipe}" in _WITH_BANDWIDTH:
            yield f"{side}_{pipe}_active_bw(GB/s)"
    for part in ("single", "dual", *_SCALAR_STALLS[side], "wait_ib", "wait"):
        yield f"{side}_scalar_{part}_time(us)"


UTILIZATION_COLUMNS = ("block_id", "sub_block_id", *_columns("aic"), *_columns("aiv"))


def utilization(core: Core, mixed: bool, use: CoreUse, clock_mhz: float) -> dict[str, str]:
    """The columns of PipeUtilization.csv that davsim can fill for this core."""
    sides = {"cube": ("aic",), "vector": ("aiv",)}.get(core.kind, ("aic", "aiv"))
    figures = {"sub_block_id": f"vector{core.index % 2 if mixed else 0}" if core.kind == "vector" else "cube0"}
    for side in sides:
        numbers = {"time(us)": use.cycles / clock_mhz, "scalar_wait_time(us)": use.stalled_cycles[S] / clock_mhz}
        for name, pipe in _METRIC_PIPES[side].items():
            busy_us = use.busy_cycles[pipe] / clock_mhz
            numbers[f"{name}_time(us)"] = busy_us
            numbers[f"{name}_ratio"] = use.busy_cycles[pipe] / max(use.cycles, 1)
            numbers[f"{name}_active_bw(GB/s)"] = use.global_bytes[pipe] / busy_us / 1000 if busy_us else 0
        figures |= {f"{side}_{name}": f"{value:.6f}" for name, value in numbers.items()}
        figures[f"{side}_total_cycles"] = str(use.cycles)
    return figures
