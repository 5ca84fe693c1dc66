"""A folder of the vendor simulator's instruction dumps as a recording, with the simulator's own times."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from davsim._interop.vendor_dump import logs, pairing
from davsim._interop.vendor_dump.endings import excuse_repeated_sets, find_endings
from davsim._interop.vendor_dump.program_order import in_program_order
from davsim._interop.vendor_dump.rows import Rows
from davsim._interop.vendor_dump.unknown_order import has_undecoded_cross_core_flags, leave_out_unknown_order
from davsim.base.arrays import Array
from davsim.base.errors import FileError
from davsim.base.files import PathLike
from davsim.base.progress import announce
from davsim.isa.davinci.dump_decoding import ASSUMED_CHIP, is_scalar_access_to_ub
from davsim.isa.davinci.profiler_names import SubCore
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import EDGE, INHERITED_EVENT, NO_EVENT, Kind, Scope
from davsim.isa.model.rules import Rule
from davsim.isa.targets import chip_names, load_machine
from davsim.traces.coverage import decoding_note
from davsim.traces.findings import Finding, occurrence_note
from davsim.traces.recording import LaunchRecord, Recording, Timing
from davsim.traces.timeline import timing_of
from davsim.traces.usage import running_maximum

_MOST_PROBLEMS = 3

_CONVENTIONS = Conventions(managed_registers=("mask", "padding", "ffts_base"))
"""A dump does not say which language its kernel was in, so it is not judged on what one may have set."""


def load(folder: PathLike, chip: PathLike | None = None) -> Recording:
    """Its `notes` say what the checks cannot see; `coverage.coverage` says whether the rest is enough."""
    files = logs.find_logs(Path(folder))
    built = Rows(_machine(folder, chip, list(files)))
    mixed = len({core.core.kind for core in files}) > 1
    core_logs = []
    for core, (starts, ends) in files.items():
        announce(f"reading the dump of {core}")
        log = logs.read_core(starts, ends)
        core_logs.append(log._replace(executed=in_program_order(log.executed)))
        built.add_core(core, core.number if mixed else core.core.index, core_logs[-1].executed)
    if not built.executed:
        damage = next((log.damage for log in core_logs if log.damage), None)
        raise FileError(f"{folder}: {damage or 'the instruction logs of this dump are empty'}")

    recording = _recording(built, Path(folder), chip)
    rows, timing = recording.rows, timing_of(recording)
    pairing.pair_flags(built.machine, rows, timing.start, timing.end)
    rows["event"][(rows["kind"] == Kind.WAIT) & (rows["event"] == NO_EVENT) & (timing.end >= 0)] = INHERITED_EVENT
    trusted, hung, problems = find_endings(rows, timing.end, core_logs, has_undecoded_cross_core_flags(recording))
    excuse_repeated_sets(rows, trusted)
    gaps = leave_out_unknown_order(recording, built.executed, trusted, bool(problems))
    recording.order = pairing.execution_order(rows, trusted)

    left_out = len(rows) - len(recording.order)
    recording.launches = (replace(recording.launches[0], complete=not (left_out or problems)),)
    recording.gaps = (*_folded(problems, left_out), *gaps, *_scalar_use_of_ub(built))
    recording.notes = (decoding_note(recording), *recording.gaps)
    if left_out and not problems:
        recording.notes += (f"{left_out:,} instructions wait for a flag that never comes, or follow one that does",)
    broken = {row: rule for row, rule in (built.broken | _unreleased(recording, hung)).items() if trusted[row]}
    recording.findings += _findings(recording, broken)
    return recording


def _recording(built: Rows, folder: Path, chip: PathLike | None) -> Recording:
    """The rows and their times, with no flag paired yet."""
    rows, accesses = built.finish()
    kinds = {built.machine.cores[core].kind for core in np.unique(rows["core"])}
    core_kind = kinds.pop() if len(kinds) == 1 else "mix"
    return Recording(
        rows=rows,
        operands=np.array(built.operands, np.int64),
        accesses=accesses,
        edges=np.zeros(0, EDGE),
        order=np.zeros(0, np.int32),
        ops=tuple(built.ops),
        machine=built.machine,
        sites=tuple(built.sites),
        sources={
            file: "\n".join(lines.get(number, "") for number in range(1, max(lines) + 1))
            for file, lines in built.lines.items()
        },
        log_lines=built.log_lines(),
        launches=(
            LaunchRecord(folder.absolute().name, len(np.unique(rows["block"])), core_kind, conventions=_CONVENTIONS),
        ),
        regions=(),
        is_vendor_dump=True,
        timing=_timing(built, rows, chip),
    )


def _timing(built: Rows, rows: Array, chip: PathLike | None) -> Timing:
    start = np.array([item.start for item in built.executed], np.int64)
    end = np.array([-1 if item.end is None else item.end for item in built.executed], np.int64)
    start, end = start - start.min(), np.where(end < 0, -1, end - start.min())
    issue = _issue_times(rows, start)
    # A barrier is logged as starting at issue, but it holds its pipe only once all before it there have started.
    by_pipe = np.lexsort((rows["pipe"], rows["core"]))
    reached = np.empty_like(start)
    tracks = rows["core"].astype(np.int64) * len(built.machine.pipes) + rows["pipe"]
    reached[by_pipe] = running_maximum(tracks[by_pipe], start[by_pipe])
    start = np.where((rows["kind"] == Kind.BARRIER) & (reached <= end), reached, start)
    return Timing(issue, start, end, int(max(start.max(), end.max())), _timing_notes(built, chip))


def _folded(problems: list[str], left_out: int) -> Iterator[str]:
    """When a simulation is stopped, every core has the same problem."""
    yield from problems[:_MOST_PROBLEMS]
    if len(problems) > _MOST_PROBLEMS:
        yield f"the logs of {len(problems) - _MOST_PROBLEMS} more cores could not be followed to their ends"
    if problems and left_out:
        yield f"{left_out:,} logged instructions from there on were not checked"


def _scalar_use_of_ub(built: Rows) -> Iterator[str]:
    lines = (item.logged for item in built.executed)
    if found := [line for line in lines if is_scalar_access_to_ub(line.name, line.pipe, line.detail)]:
        yield (
            f"{len(found):,} scalar loads and stores in UB could not be decoded and were not checked for races, "
            f"such as {found[0].name} at {found[0].place}"
        )


def _machine(folder: PathLike, chip: PathLike | None, cores: list[SubCore]) -> Machine:
    """A dump does not name its chip."""
    for name in [chip] if chip else _candidates():
        machine = load_machine(name)
        if all(core.core in machine.cores for core in cores):
            return machine
    raise FileError(f"{folder}: the dump has {cores[-1]}, which {chip or 'every known chip'} lacks")


def _candidates() -> Iterator[str]:
    yield ASSUMED_CHIP
    yield from chip_names()


def _issue_times(rows: Array, start: Array) -> Array:
    """A dump does not give them. These are the latest that they can have been."""
    cores = np.split(start, np.flatnonzero(np.diff(rows["core"])) + 1)
    return np.concatenate([np.minimum.accumulate(own[::-1])[::-1] for own in cores])


def _timing_notes(built: Rows, chip: PathLike | None) -> tuple[str, ...]:
    assumed = "" if chip else f"; a dump does not name its chip, so {built.machine.name} is assumed"
    return (f"times are the vendor simulator's{assumed}",)


def _unreleased(recording: Recording, hung: list[int]) -> dict[int, Rule]:
    rows, broken = recording.rows, {}
    never_set = (rows["event"] == INHERITED_EVENT) & (rows["scope"] == Scope.CORE)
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
