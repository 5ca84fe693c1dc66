"""Builds the leaves of task graphs, which are the kernels that their tasks run."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from davsim.base.errors import CompileError, NotModelledError
from davsim.frontend.program import Program, build_program
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx.compiler import in_parallel
from davsim.isa.model.machine import Machine
from davsim.languages.pto.checkout import PtoHeaders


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
        raise headers.explained(error, leaf.path, leaf.include_dirs) from None
