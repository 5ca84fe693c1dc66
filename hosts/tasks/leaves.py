"""Builds the leaves of task graphs, which are the kernels that their tasks run."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from davsim.base.errors import CompileError, FileError, NotModelledError
from davsim.frontend.program import Program, build_program
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx.compiler import in_parallel
from davsim.isa.model.machine import Machine

_OF_PTO = re.compile(r"namespace 'pto'|'T[A-Z_\d]{2,}'|/include/pto/|'pto/")
"""In a compiler's message: PTO's namespace, one of its instructions, or one of its files."""


@dataclass(frozen=True)
class PtoHeaders:
    """A checkout of pto-isa, which davsim does not bundle."""

    root: Path | None
    variable: str
    """The environment variable that names it."""
    needed: str
    """Which commit to take, as in `pypto 0.1.3 needs commit 66228909`."""

    def include_folder(self) -> Path:
        advice = f"set {self.variable} to a checkout of https://github.com/hw-native-sys/pto-isa; {self.needed}"
        if self.root is None:
            raise FileError(f"the kernels need PTO's headers, which davsim does not bundle: {advice}")
        if not (self.root / "include/pto/pto-inst.hpp").is_file():
            raise FileError(f"{self.root} has no include/pto/pto-inst.hpp: {advice}")
        return (self.root / "include").resolve()


class Leaf(NamedTuple):
    path: Path
    entry: str
    """A device function, which need not be `__global__`."""
    core: str
    include_dirs: tuple[Path, ...]
    defines: tuple[tuple[str, str], ...]


def build_leaves(leaves: Iterable[Leaf], machine: Machine, headers: PtoHeaders) -> Mapping[Leaf, Program]:
    """Each once, side by side. The includes that they start with are precompiled."""
    distinct = list(dict.fromkeys(leaves))
    return dict(zip(distinct, in_parallel(lambda leaf: _build(leaf, machine, headers), distinct), strict=True))


def _build(leaf: Leaf, machine: Machine, headers: PtoHeaders) -> Program:
    if leaf.core not in {core.kind for core in machine.cores}:
        raise NotModelledError(f"{leaf.path}: {machine.name} has no {leaf.core} cores, on which this task would run")
    source = Source(leaf.path, leaf.include_dirs, dict(leaf.defines), instantiate=leaf.entry, shares_headers=True)
    try:
        return build_program(source, machine, leaf.entry, leaf.core)
    except CompileError as error:
        raise _explained(error, leaf, headers) from None


def _explained(error: CompileError, leaf: Leaf, headers: PtoHeaders) -> CompileError:
    """Headers of another age show as errors in the framework's headers on top of them, or as PTO's names missing.

    An error in PTO's own files can have other causes, such as Ascend C in the same leaf.
    """
    message, whose = str(error), f"PTO's headers in {headers.root}"
    advice = f"{headers.needed}; {headers.variable} names their folder"
    first_file = Path(message.partition(":")[0])
    is_in_header = first_file != leaf.path and any(first_file.is_relative_to(folder) for folder in leaf.include_dirs)
    if is_in_header and _OF_PTO.search(message) and "/include/pto/" not in str(first_file):
        return type(error)(f"{whose} are of the wrong age: {advice}\n{message}")
    if is_in_header or _OF_PTO.search(message):
        return type(error)(f"{message}\n{whose} may be of the wrong age: {advice}")
    return error
