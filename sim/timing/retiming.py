"""Moves a recording to another chip of the same architecture."""

from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.isa.model.footprints import ends
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import GLOBAL_SPACE, Kind, Scope
from davsim.traces.recording import Recording


def moved_to(recording: Recording, machine: Machine) -> Recording:
    """The same instructions, untimed, with the blocks dealt out to `machine`'s cores."""
    old = recording.machine
    if old.target.name != machine.target.name:
        raise ArgumentError(
            f"a trace of {old.name} cannot be re-timed for {machine.name}, whose architecture differs; "
            f"run the kernel again for {machine.name}"
        )
    _check_capacity(recording, machine)
    rows = recording.rows.copy()
    rows["core"], waves = _placed(recording, machine)
    moved = replace(recording, rows=rows, machine=machine, timing=None)
    _check_independent(recording, waves, machine)
    return sorted_by(moved, rows["launch"].astype(np.int64) << 32 | waves)


def _check_capacity(recording: Recording, machine: Machine) -> None:
    for space, (old, new) in enumerate(zip(recording.machine.memories, machine.memories, strict=True)):
        if space != GLOBAL_SPACE and new.size_bytes < old.size_bytes:
            end = int(ends(recording.accesses[recording.accesses["space"] == space]).max(initial=0))
            if end > new.size_bytes:
                raise ArgumentError(f"the kernel uses {end:,} B of {new.name}; {machine.name} has {new.size_bytes:,}")


def _placed(recording: Recording, machine: Machine) -> tuple[Array, Array]:
    """Each row's new core, and how many blocks that core runs before the row's."""
    rows = recording.rows
    old = recording.machine.cores
    kinds = [core.kind for core in machine.cores]
    index, first, count = np.array([(core.index, kinds.index(core.kind), kinds.count(core.kind)) for core in old]).T
    mixed = np.array([launch.core == "mix" for launch in recording.launches], np.bool_)[rows["launch"]]
    # In a mixed launch a block takes one core of the scarcest kind, and its share of the others.
    width = np.where(mixed, (count // count.min())[rows["core"]], 1)
    waves, slots = np.divmod(rows["block"], count[rows["core"]] // width)
    return first[rows["core"]] + slots * width + index[rows["core"]] % width, waves


def _check_independent(recording: Recording, waves: Array, machine: Machine) -> None:
    rows, edges = recording.rows, recording.edges
    meeting = rows["launch"][(rows["kind"] == Kind.SIGNAL) & (rows["scope"] == Scope.PEERS)]
    if np.isin(rows["launch"][waves > 0], meeting).any() or (waves[edges["source"]] > waves[edges["target"]]).any():
        raise ArgumentError(
            f"the kernel's blocks wait for one another, and {machine.name} has too few cores to run them at once; "
            "run the kernel again with fewer blocks"
        )


def sorted_by(recording: Recording, keys: Array) -> Recording:
    """With its rows, and their order of execution, sorted by a key for each row."""
    old_numbers = np.argsort(keys, kind="stable")
    numbers = np.empty(len(keys), np.int32)
    numbers[old_numbers] = np.arange(len(keys))
    rows, edges = recording.rows[old_numbers], recording.edges.copy()
    named = rows["event"] >= 0
    rows["event"][named] = numbers[rows["event"][named]]
    edges["source"] = numbers[edges["source"]]
    edges["target"] = numbers[edges["target"]]
    order = numbers[recording.order[np.argsort(keys[recording.order], kind="stable")]]
    findings = [replace(found, _rows=tuple(numbers[list(found._rows)].tolist())) for found in recording.findings]
    return replace(recording, rows=rows, edges=edges, order=order, findings=findings)
