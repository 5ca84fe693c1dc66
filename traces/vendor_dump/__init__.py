"""A folder of the vendor simulator's instruction dumps as a recording, with the simulator's own times."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from davsim.isa.davinci import dump_decoding
from davsim.isa.davinci.chip import chip_names, load_chip
from davsim.isa.davinci.machine import DaVinci
from davsim.isa.davinci.profiler_names import SubCore
from davsim.isa.dtypes import Array
from davsim.isa.errors import FileError
from davsim.isa.files import PathLike
from davsim.isa.progress import announce
from davsim.isa.records import EDGE, GLOBAL_SPACE, INHERITED_EVENT, NO_EVENT, READ, WRITE, Kind, Scope
from davsim.isa.rules import Rule
from davsim.traces.findings import Finding, occurrence_note
from davsim.traces.recording import Launch, Recording, Timing
from davsim.traces.vendor_dump import logs, pairing
from davsim.traces.vendor_dump.rows import Rows

LANGUAGE = "dump"
_ASSUMED_CHIP = "910B1"


def load(folder: PathLike, chip: PathLike | None = None) -> Recording:
    """Its `notes` say how many instructions could not be decoded."""
    files = logs.find_logs(Path(folder))
    built = Rows(_machine(folder, chip, list(files)))
    mixed = len({core.core.kind for core in files}) > 1
    for core, (starts, ends) in files.items():
        announce(f"reading the dump of {core}")
        built.add_core(core, core.number if mixed else core.core.index, logs.read_core(starts, ends))
    if not built.executed:
        raise FileError(f"{folder}: the instruction logs of this dump are empty")
    rows, accesses = built.finish()
    start = np.array([item.start for item in built.executed], np.int64)
    end = np.array([-1 if item.end is None else item.end for item in built.executed], np.int64)
    start, end = start - start.min(), np.where(end < 0, -1, end - start.min())

    pairing.pair_flags(built.machine, rows)
    unpaired = (rows["kind"] == Kind.WAIT) & (rows["event"] == NO_EVENT)
    rows["event"][unpaired & (end >= 0)] = INHERITED_EVENT
    order = pairing.execution_order(rows)
    stuck = np.setdiff1d(np.arange(len(rows)), order)
    _refuse_unfinished(built, rows, order[end[order] < 0], files)

    notes = [_coverage(built)]
    if (unpaired & (rows["scope"] != Scope.CORE) & (end >= 0)).any() or set(built.undecoded) & set(
        dump_decoding.CROSS_CORE
    ):
        accesses["mode"][accesses["space"] == GLOBAL_SPACE] &= ~(READ | WRITE)
        notes.append("global memory was not checked for races, since some flags between cores could not be paired")
    if len(stuck):
        notes.append(f"{len(stuck):,} instructions wait for a flag that never comes, or follow one that does")
    kinds = {built.machine.cores[core].kind for core in np.unique(rows["core"])}
    launch = Launch(
        Path(folder).absolute().name, len(np.unique(rows["block"])), kinds.pop() if len(kinds) == 1 else "mix",
        complete=not len(stuck), language=LANGUAGE,
    )  # fmt: skip
    recording = Recording(
        rows=rows,
        operands=np.array(built.operands, np.int64),
        accesses=accesses,
        edges=np.zeros(0, EDGE),
        order=order,
        ops=tuple(built.ops),
        machine=built.machine,
        sites=tuple(built.sites),
        sources={
            file: "\n".join(lines.get(number, "") for number in range(1, max(lines) + 1))
            for file, lines in built.lines.items()
        },
        launches=(launch,),
        regions=(),
        timing=Timing(
            _issue_times(rows, start), start, end, int(max(start.max(), end.max())), _timing_notes(built, chip)
        ),
        notes=tuple(notes),
    )
    recording.findings += _findings(recording, built.broken | _unreleased(recording, stuck, end))
    return recording


def _machine(folder: PathLike, chip: PathLike | None, cores: list[SubCore]) -> DaVinci:
    """A dump does not name its chip."""
    for name in [chip] if chip else [_ASSUMED_CHIP, *chip_names()]:
        machine = DaVinci(load_chip(name))
        if all(core.core in machine.cores for core in cores):
            return machine
    raise FileError(f"{folder}: the dump has {cores[-1]}, which {chip or 'every known chip'} lacks")


def _issue_times(rows: Array, start: Array) -> Array:
    """A dump does not give them. These are the latest that they can have been."""
    cores = np.split(start, np.flatnonzero(np.diff(rows["core"])) + 1)
    return np.concatenate([np.minimum.accumulate(own[::-1])[::-1] for own in cores])


def _timing_notes(built: Rows, chip: PathLike | None) -> tuple[str, ...]:
    assumed = "" if chip else f"; a dump does not name its chip, so {built.machine.name} is assumed"
    return (f"times are the vendor simulator's{assumed}",)


def _refuse_unfinished(
    built: Rows, rows: Array, unfinished: Array, files: dict[SubCore, tuple[list[Path], list[Path]]]
) -> None:
    """Nothing held these rows up, so one that matters to the checks and has no end means that its log was cut."""
    for row in unfinished:
        if rows["kind"][row] in (Kind.SIGNAL, Kind.WAIT) or rows["access_count"][row]:
            logged = built.executed[row].logged
            ends = next(ends for starts, ends in files.values() if Path(logged.file) in starts)
            raise FileError(f"{ends[-1]}: the dump is truncated: {logged.name} at {logged.pc:#x} starts and never ends")


def _coverage(built: Rows) -> str:
    missed, total = built.undecoded.total(), len(built.executed)
    note = f"{missed:,} of {total:,} instructions could not be decoded"
    if not missed:
        return note
    common = ", ".join(f"{name} {count:,}" for name, count in built.undecoded.most_common(8))
    return f"{note} and were not checked for races: {common}" + (", ..." if len(built.undecoded) > 8 else "")


def _unreleased(recording: Recording, stuck: Array, end: Array) -> dict[int, Rule]:
    rows, broken = recording.rows, {}
    never_set = (rows["event"] == INHERITED_EVENT) & (rows["scope"] == Scope.CORE)
    _, first_in_pipe = np.unique(rows[stuck][["core", "pipe"]], return_index=True)
    hung = [row for row in stuck[first_in_pipe] if rows["kind"][row] == Kind.WAIT and end[row] < 0]
    for kind, some, cause in (
        ("flag", np.flatnonzero(never_set), "that the dump never sets"),
        ("deadlock", hung, "for ever"),
    ):
        for row in some:
            pipe = recording.machine.pipes[rows["pipe"][row]]
            broken[int(row)] = Rule(kind, "error", f"pipe {pipe} waits for a flag {cause}", False)
    return broken


def _findings(recording: Recording, broken: dict[int, Rule]) -> Iterator[Finding]:
    folded = defaultdict(list)
    for row, rule in sorted(broken.items()):
        folded[recording.rows["site"][row], rule].append(row)
    for (_, rule), rows in folded.items():
        cores = recording.rows["core"][rows]
        note = occurrence_note(len(rows), len(set(cores)), recording.machine.cores[cores[0]])
        places = recording.locate(rows[0])
        yield Finding(rule.kind, rule.severity, rule.message, places, count=len(rows), notes=(note,), _rows=(rows[0],))
