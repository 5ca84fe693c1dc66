"""Flags that a core does not have, that are raised more often than they can hold, or that are left raised."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import jit
from davsim.isa.model.columns import operand_column, rows_of
from davsim.isa.model.footprints import spread
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import Kind, Scope
from davsim.sim.check.folding import finding, groups, places
from davsim.sim.check.order.clocks import NEVER, Clocks, ordered
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording


class _Survey(NamedTuple):
    first_use: Array
    """By kind of core and channel: one more than the first row that uses that flag of the core."""
    last_signal: Array
    """By core and channel: one more than the last signal, or zero if a wait has come since."""
    awaited: Array
    """For each event, whether it released a wait."""
    repeats: Array
    """Pairs of signals with no wait between them in the program."""
    unawaited: Array
    across: Array
    """The signals and waits between cores."""


def flag_findings(recording: Recording, clocks: Clocks) -> Iterator[Finding]:
    rows, cores = recording.rows, recording.machine.cores
    kinds = np.unique([core.kind for core in cores], return_inverse=True)[1]
    channels = 1 + int(rows["channel"].max(initial=0))
    survey = _Survey(
        np.zeros((kinds.max() + 1, channels), np.int32),
        np.zeros((len(cores), channels), np.int32),
        np.zeros(len(rows), np.bool_),
        np.empty((len(rows), 2), np.int32),
        *np.empty((2, len(rows)), np.int32),
    )
    repeats, unawaited, across = _walk(rows, kinds.astype(np.int64), survey)
    blamed: set[tuple[int, bool]] = set()
    for found in (
        *_absent_flags(recording, survey.first_use[survey.first_use > 0] - 1),
        *_raised_twice(recording, clocks, survey.repeats[:repeats]),
        *_overflows(recording, clocks, survey.across[:across]),
    ):
        blamed.add(_flag(recording, found._rows[0]))
        yield found
    # A flag that is misused is mostly left raised as well, and one finding is enough.
    for found in _left_raised(recording, survey.unawaited[:unawaited]):
        if _flag(recording, found._rows[0]) not in blamed:
            yield found


def _flag(recording: Recording, row: int) -> tuple[int, bool]:
    return int(recording.rows["channel"][row]), bool(recording.rows["scope"][row])


@jit
def _walk(rows: Array, core_kinds: Array, survey: _Survey) -> tuple[int, int, int]:
    repeats = signals = across = 0
    for number in range(len(rows)):
        row = rows[number]
        if row.kind != Kind.SIGNAL and row.kind != Kind.WAIT:
            continue
        if row.kind == Kind.SIGNAL:
            survey.unawaited[signals] = number
            signals += 1
        elif row.event >= 0:
            survey.awaited[row.event] = True
            if signals and survey.unawaited[signals - 1] == row.event:  # The usual case, which saves a second look.
                signals -= 1
        if row.scope != Scope.CORE:
            survey.across[across] = number
            across += 1
            continue
        if survey.first_use[core_kinds[row.core], row.channel] == 0:
            survey.first_use[core_kinds[row.core], row.channel] = number + 1
        previous = survey.last_signal[row.core, row.channel] - 1
        survey.last_signal[row.core, row.channel] = number + 1 if row.kind == Kind.SIGNAL else 0
        if row.kind == Kind.SIGNAL and previous >= 0 and rows[previous].launch == row.launch:
            survey.repeats[repeats, 0], survey.repeats[repeats, 1] = previous, number
            repeats += 1
    unawaited = 0
    for i in range(signals):
        event = rows[survey.unawaited[i]].event
        if event < 0 or not survey.awaited[event]:
            survey.unawaited[unawaited] = survey.unawaited[i]
            unawaited += 1
    return repeats, unawaited, across


def _absent_flags(recording: Recording, first_uses: Array) -> Iterator[Finding]:
    rows, machine = recording.rows, recording.machine
    for row in first_uses.tolist():
        if breach := machine.ordering.flag_breach(recording, row):
            alike = np.array([core.kind == machine.cores[rows["core"][row]].kind for core in machine.cores])
            local = np.isin(rows["kind"], (Kind.SIGNAL, Kind.WAIT)) & (rows["scope"] == Scope.CORE)
            uses = np.flatnonzero(local & (rows["channel"] == rows["channel"][row]) & alike[rows["core"]])
            parts = [(uses[members[0]], "") for members in groups(places(recording, uses))]
            yield finding(recording, "flag", breach, parts, uses[rows["kind"][uses] == rows["kind"][row]])


def _waits_of(recording: Recording, signals: Array) -> tuple[Array, Array]:
    """The waits that these signals released, and beside each the index of its signal."""
    rows = recording.rows
    waits = np.flatnonzero((rows["kind"] == Kind.WAIT) & (rows["event"] >= 0))
    waits = waits[np.argsort(rows["event"][waits], kind="stable")]
    low, high = (np.searchsorted(rows["event"][waits], rows["event"][signals], side) for side in ("left", "right"))
    indices, which = spread(low, high - low)
    return waits[indices], which


def _taken_in_time(recording: Recording, clocks: Clocks, earlier: Array, later: Array) -> Array:
    """For each pair of signals, whether all who wait for the earlier have passed before the later is raised."""
    waits, which = _waits_of(recording, earlier)
    ran = clocks.entry[later[which]] != NEVER
    late = which[ran][~ordered(clocks, waits[ran], later[which[ran]])]
    return np.isin(np.arange(len(earlier)), np.setdiff1d(which, late))


def _raised_twice(recording: Recording, clocks: Clocks, pairs: Array) -> Iterator[Finding]:
    ordering = recording.machine.ordering
    if ordering.flag_capacity(Scope.CORE) != 1 or not len(pairs):
        return
    first, second = pairs[~_taken_in_time(recording, clocks, *pairs.T)].T
    for members in groups(places(recording, first), places(recording, second)):
        parts = [(first[members[0]], "set"), (second[members[0]], "set again")]
        message = f"{ordering.flag_name(recording, parts[0][0])} is set twice with no wait in between"
        fix = "wait for the first set before the second, or give one of them another event id"
        note = "a flag is one bit: the second set can be lost, and the core can hang"
        if (fetch := _second_fetch(recording, int(second[members[0]]))) is not None:
            message += ": FetchEventID gave the same id twice, as it reserves nothing"
            fix = "take the ids with AllocEventID and give them back with ReleaseEventID"
            parts.append((fetch, "the same id again"))
        yield finding(recording, "flag", Breach("error", message, fix), parts, second[members], [note])


def _second_fetch(recording: Recording, signal: int) -> int | None:
    """The row at which `FetchEventID` gave this signal's id again, if no wait for the flag has come since."""
    rows = recording.rows
    fetches = rows_of(recording, lambda op: op.name == "note_fetched_again")
    fetches = fetches[(fetches < signal) & (rows["core"][fetches] == rows["core"][signal])]
    for name in ("source", "target", "event"):
        fetches = fetches[
            operand_column(recording, fetches, name) == operand_column(recording, np.array([signal]), name)
        ]
    if not len(fetches):
        return None
    since = rows[fetches[-1] : signal]
    same_flag = np.logical_and.reduce([since[name] == rows[name][signal] for name in ("core", "scope", "channel")])
    return None if np.any(same_flag & (since["kind"] == Kind.WAIT)) else int(fetches[-1])


def _overflows(recording: Recording, clocks: Clocks, across: Array) -> Iterator[Finding]:
    rows, ordering = recording.rows, recording.machine.ordering
    signals = across[rows["kind"][across] == Kind.SIGNAL]
    pairs = [np.empty((2, 0), np.int64)]
    for members in groups(*(rows[name][signals] for name in ("launch", "core", "scope", "channel"))):
        if capacity := ordering.flag_capacity(Scope(rows["scope"][signals[members[0]]])):
            pairs.append(np.array([signals[members[:-capacity]], signals[members[capacity:]]]))
    earlier, later = np.concatenate(pairs, axis=1)
    if not len(earlier):
        return
    risky = ~_taken_in_time(recording, clocks, earlier, later) & (clocks.entry[later] != NEVER)
    earlier, later = earlier[risky], later[risky]
    for members in groups(places(recording, later)):
        row = later[members[0]]
        capacity = ordering.flag_capacity(Scope(rows["scope"][row]))
        waits = _waits_of(recording, earlier[members[:1]])[0]
        parts = [(row, "set"), *((wait, "may lag behind") for wait in waits[:1])]
        message = f"the counter of {ordering.flag_name(recording, row)} can pass {capacity}"
        note = f"nothing stops this core from setting it more than {capacity} times before the first is waited for"
        fix = f"make the setting core wait for a flag from the waiting core at least once in {capacity} sets"
        yield finding(recording, "flag", Breach("error", message, fix), parts, later[members], [note])


def _left_raised(recording: Recording, signals: Array) -> Iterator[Finding]:
    rows, ordering = recording.rows, recording.machine.ordering
    complete = np.array([launch.complete for launch in recording.launches], bool)
    signals = signals[complete[rows["launch"][signals]]]
    for members in groups(places(recording, signals), rows["scope"][signals]):
        row = signals[members[0]]
        if severity := ordering.leftover_severity:
            message = f"{ordering.flag_name(recording, row)} is still raised when the kernel ends"
            note = "it stays raised, and lets a wait of the next kernel through too early"
            breach = Breach(severity, message, "wait for it before the kernel ends, or leave out its last set")
            yield finding(recording, "flag", breach, [(row, "never waited for")], signals[members], [note])
