"""Which cores run an Ascend C kernel. Each kind of core skips the other's calls, so either could compile it."""

import re

from davsim.frontend.language import KernelFacts
from davsim.isa.model.target import Layout
from davsim.sim.cores.lone_cores import CrossCoreFlag

_LAYOUTS = (("vector",), ("cube",), ("vector",), ("cube",), ("cube", "vector"), ("cube", "vector", "vector"))
"""The cores that run one block, by the values of KernelMetaType."""
_LONE_TYPES = {0: "KERNEL_TYPE_AIV_ONLY", 1: "KERNEL_TYPE_AIC_ONLY"}
_MIXED_TYPES = {
    "ASCENDC_TPL_AIV_ONLY": "ASCENDC_TPL_MIX_AIV_1_0",
    "ASCENDC_TPL_AIC_ONLY": "ASCENDC_TPL_MIX_AIC_1_0",
    "KERNEL_TYPE_AIV_ONLY": "KERNEL_TYPE_MIX_AIV_1_0",
    "KERNEL_TYPE_AIC_ONLY": "KERNEL_TYPE_MIX_AIC_1_0",
}
_MARK = re.compile(r"_Z18davsim_kernel_typeILi(\d+)EL[lx](n?\d+)E")
_DEFAULT_KEY, _FILE_KEY = "n1", "n3"
_CUBE_POSITIONS = re.compile(r"Position::(?:[ABC][12]|CO1|TSCM)\b|Hardware::L[01]")
_NAMES_VECTOR = re.compile(r"Position::VEC|Hardware::UB|CrossCoreWaitFlag(?:<2|\()")
_SIGNALS = re.compile(r"ffts_cross_core_sync|wait_flag_dev")
_MAY_USE_CUBE = re.compile(rf"{_CUBE_POSITIONS.pattern}|Mmad|[Mm]atmul|\bmad\b|ASCEND_IS_AIC|__DAV_")


def declared(kernel: KernelFacts) -> Layout | None:
    number = _task_type(kernel)
    return None if number is None else _LAYOUTS[number]


def lone_type(kernel: KernelFacts) -> str | None:
    """The kernel's task type if that has no cross-core flags, and otherwise nothing. None if it declares none."""
    number = _task_type(kernel)
    return None if number is None else _LONE_TYPES.get(number, "")


def _task_type(kernel: KernelFacts) -> int | None:
    """What KERNEL_TASK_TYPE says for the tiling key, or else KERNEL_TASK_TYPE_DEFAULT."""
    digits = kernel.defines.get("TILING_KEY_VAR", "").rstrip("ULul")
    key = str(int(digits)) if digits.isdecimal() else _DEFAULT_KEY
    marks = {mark[2]: int(mark[1]) for mark in map(_MARK.match, kernel.callees) if mark}
    for mark in map(_MARK.match, kernel.marks):
        if mark and mark[2] == _FILE_KEY:
            marks.setdefault(_DEFAULT_KEY, int(mark[1]))
    number = marks.get(key, marks.get(_DEFAULT_KEY))
    if number is None and len(set(marks.values())) == 1:
        number = next(iter(marks.values()))
    # Operators that serve several chips name a type of an older one, which says nothing of A2 and A3.
    return None if number is None or number >= len(_LAYOUTS) else number


def inferred(kernel: KernelFacts) -> str:
    """The kind of launch."""
    text, pipes = kernel.text, kernel.pipes
    if not _MAY_USE_CUBE.search(text) or not ("M" in pipes("cube") or _CUBE_POSITIONS.search(text)):
        return "vector"
    # A library's headers name the cube's memories even for a kernel that gives a cube core nothing to do.
    if pipes("cube") <= {"S"} and "V" in pipes("vector") and not any(map(_SIGNALS.search, kernel.callees)):
        return "vector"
    return "mix" if "V" in pipes("vector") or _NAMES_VECTOR.search(text) else "cube"


CROSS_CORE_FLAG = CrossCoreFlag(_MIXED_TYPES)
