"""Which cores run an Ascend C kernel. Each kind of core skips the other's calls, so either could compile it."""

import re
from collections.abc import Callable, Iterable

from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.module import Module

_LAYOUTS = (*(("vector",), ("cube",)) * 2, ("cube", "vector"), ("cube", "vector", "vector"))
"""The cores that run one block, by the values of KernelMetaType."""
_LONE_TYPES = {0: "KERNEL_TYPE_AIV_ONLY", 1: "KERNEL_TYPE_AIC_ONLY"}
_LONE_NOTE = "davsim.alone="
_MARK = re.compile(r"_Z18davsim_kernel_typeILi(\d+)EL[lx](n?\d+)E")
_DEFAULT_KEY = "n1"
_CUBE_POSITIONS = re.compile(r"Position::(?:[ABC][12]|CO1|TSCM)\b|Hardware::L[01]")
_NAMES_VECTOR = re.compile(r"Position::VEC|Hardware::UB|CrossCoreWaitFlag(?:<2|\()")
_MAY_USE_CUBE = re.compile(rf"{_CUBE_POSITIONS.pattern}|Mmad|[Mm]atmul|\bmad\b|ASCEND_IS_AIC|__DAV_")


def declared(module: Module, kernel: KernelInfo, tiling_key: int | None = None) -> tuple[str, ...] | None:
    number = _task_type(module, kernel, tiling_key)
    return None if number is None else _LAYOUTS[number]


def lone_type(module: Module, kernel: KernelInfo, tiling_key: int | None) -> str:
    """The kernel's declared type, if the chip starts no scheduler of cross-core flags for it."""
    number = _task_type(module, kernel, tiling_key)
    if number is not None:
        return _LONE_TYPES.get(number, "")
    return next((note.removeprefix(_LONE_NOTE) for note in kernel.annotations if note.startswith(_LONE_NOTE)), "")


def _task_type(module: Module, kernel: KernelInfo, tiling_key: int | None) -> int | None:
    """What KERNEL_TASK_TYPE says for the key, or else KERNEL_TASK_TYPE_DEFAULT."""
    marks = {mark[2]: int(mark[1]) for mark in map(_MARK.match, module.callees(kernel)) if mark}
    number = marks.get(str(tiling_key), marks.get(_DEFAULT_KEY))
    if number is None and len(set(marks.values())) == 1:
        number = next(iter(marks.values()))
    # Operators that serve several chips name a type of an older one, which says nothing of A2 and A3.
    return None if number is None or number >= len(_LAYOUTS) else number


def inferred(pipes: Callable[[str], set[str]], sources: Iterable[str]) -> str:
    """The kind of launch. `pipes` builds the kernel for a kind of core, and gives the pipes that it uses there."""
    text = "\n".join(sources)
    if not _MAY_USE_CUBE.search(text) or not ("M" in pipes("cube") or _CUBE_POSITIONS.search(text)):
        return "vector"
    return "mix" if "V" in pipes("vector") or _NAMES_VECTOR.search(text) else "cube"
