"""Which cores run an Ascend C kernel. Each kind of core skips the other's calls, so either could compile it."""

import re
from collections.abc import Callable, Iterable

from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.module import Module
from davsim.isa.davinci import hardware
from davsim.isa.davinci.table import form_named
from davsim.isa.errors import CompileError

Choice = tuple[str, tuple[str, ...]]
"""A launch's kind, and the cores that run one block."""

# By the values of KernelMetaType.
_CHOICES: tuple[Choice, ...] = (
    *(("vector", ("vector",)), ("cube", ("cube",))) * 2,
    ("mix", ("cube", "vector")),
    ("mix", ("cube", "vector", "vector")),
)
_VECTOR, _CUBE, _MIX = _CHOICES[0], _CHOICES[1], _CHOICES[5]
_MARK = re.compile(r"_Z18davsim_kernel_typeILi(\d+)EL[lx](n?\d+)E")
_DEFAULT_KEY = "n1"
_CUBE_POSITIONS = re.compile(r"Position::(?:[ABC][12]|CO1|TSCM)\b|Hardware::L[01]")
_MAY_USE_CUBE = re.compile(rf"{_CUBE_POSITIONS.pattern}|Mmad|[Mm]atmul|\bmad\b|ASCEND_IS_AIC|__DAV_")


def declared(module: Module, kernel: KernelInfo, tiling_key: int | None = None) -> Choice | None:
    """What KERNEL_TASK_TYPE says for the key, or else KERNEL_TASK_TYPE_DEFAULT."""
    marks = {mark[2]: int(mark[1]) for mark in map(_MARK.match, module.callees(kernel)) if mark}
    number = marks.get(str(tiling_key), marks.get(_DEFAULT_KEY))
    if number is None and len(set(marks.values())) == 1:
        number = next(iter(marks.values()))
    if number is not None and number >= len(_CHOICES):
        raise CompileError(f"{kernel.frame.file}:{kernel.frame.line}: A2 and A3 do not have this kernel's type")
    return None if number is None else _CHOICES[number]


def inferred(built: Callable[[str], tuple[Module, KernelInfo]], sources: Iterable[str]) -> Choice:
    """From the units that the kernel's builds use. `built` gives the build for a kind of core."""

    def uses(kind: str, pipe: int) -> bool:
        module, kernel = built(kind)
        return any(form_named(symbol).instruction.pipe == pipe for symbol in module.forms(kernel))

    text = "\n".join(sources)
    if not _MAY_USE_CUBE.search(text) or not (uses("cube", hardware.M) or _CUBE_POSITIONS.search(text)):
        return _VECTOR
    names_vector = re.search(r"Position::VEC|Hardware::UB|CrossCoreWaitFlag(?:<2|\()", text)
    return _MIX if uses("vector", hardware.V) or names_vector else _CUBE
