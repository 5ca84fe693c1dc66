"""How each core's log ends: whole, in a hang, or cut short. Of a log that is cut, only a first part can be checked."""

from typing import NamedTuple

import numpy as np

from davsim._interop.vendor_dump import pairing, program_order
from davsim._interop.vendor_dump.logs import CoreLog, Executed
from davsim.base.arrays import Array
from davsim.isa.model.records import INHERITED_EVENT, NO_EVENT, Kind, Scope


class Endings(NamedTuple):
    trusted: Array
    """bool, by row: it and all before it on its core are in the logs, and in their places."""
    hung: list[int]
    """The waits that nothing will release."""
    problems: list[str]
    """One for each core that cannot be checked to its end."""


def find_endings(rows: Array, end: Array, logs: list[CoreLog], unknown_flags: bool) -> Endings:
    """`logs` are in program order, as the rows are. `unknown_flags` says that some between cores were not decoded."""
    stops = np.cumsum([len(log.executed) for log in logs]).tolist()
    spans = [slice(stop - len(log.executed), stop) for log, stop in zip(logs, stops, strict=True)]
    trusted, is_wait = np.ones(len(rows), bool), rows["kind"] == Kind.WAIT
    free = np.zeros(len(rows), bool)
    if (end < 0).any():
        free[pairing.execution_order(rows, trusted)] = True
    blocked = is_wait & (end < 0) & ~free
    must_end = any(_is_compiled_kernel(log.executed) for log in logs)
    cuts = [
        _cut(log, free[span] & (end[span] < 0), must_end and not blocked[span].any())
        for log, span in zip(logs, spans, strict=True)
    ]

    across = rows["scope"] != Scope.CORE
    from_outside = across & (rows["event"] == INHERITED_EVENT)
    served_from_outside = any((blocked & across)[span].any() and from_outside[span].any() for span in spans)
    setters_unknown = unknown_flags or served_from_outside or any(cuts)
    hung, problems = [], []
    for log, span, cut in zip(logs, spans, cuts, strict=True):
        problem = cut
        if not problem and setters_unknown and (waiting := blocked[span] & across[span]).any():
            last = log.executed[int(waiting.argmax())].logged
            problem = (
                f"{log.end_file.name} is cut short, or its core hangs: {last.name} at {last.place} never ends, "
                "and the dump lacks what would set its flag"
            )
        count = _whole_part(log.executed, rows[span], end[span]) if problem else len(log.executed)
        if (misplaced := program_order.first_misplaced(log.executed[:count])) is not None:
            count, first = misplaced, log.executed[misplaced].logged
            problem = problem or f"the order of the program is lost from {first.name} at {first.place} on"
        trusted[span.start + count : span.stop] = False
        if problem:
            problems.append(problem)
        else:
            waits = span.start + np.flatnonzero(blocked[span])
            hung += waits[np.unique(rows["pipe"][waits], return_index=True)[1]].tolist()
    return Endings(trusted, hung, problems)


def _is_compiled_kernel(executed: list[Executed]) -> bool:
    """The compiler starts every kernel by setting up its stack from SYS_VA_BASE, and finishes it with END."""
    return any(item.logged.name == "END" or "SPR:SYS_VA_BASE" in item.logged.detail for item in executed)


def _cut(log: CoreLog, running: Array, must_end: bool) -> str | None:
    """What shows that the log is cut short. `running` marks what never ends although nothing holds it up."""
    if log.damage:
        return log.damage
    if running.any():
        first = log.executed[int(running.argmax())].logged
        return f"{log.end_file.name} is truncated: {first.name} at {first.place} starts and never ends"
    if must_end and log.executed and log.executed[-1].logged.name != "END":
        return f"{log.start_file.name} is truncated: it is cut short before the kernel's END"
    return None


def _whole_part(executed: list[Executed], rows: Array, end: Array) -> int:
    """How many instructions come before the first that the cut may have touched."""
    touched = (end < 0) | np.array([item.position is None for item in executed], bool)
    touched |= (rows["event"] == INHERITED_EVENT) & (end == end.max(initial=0))  # The set may have the same tick.
    return min([program_order.first_hole(executed), *np.flatnonzero(touched)[:1].tolist()])


def excuse_repeated_sets(rows: Array, trusted: Array) -> None:
    """Past a cut, the wait between two sets of a flag may be missing from the log, so the second becomes a note."""
    flags = np.flatnonzero(np.isin(rows["kind"], (Kind.SIGNAL, Kind.WAIT)) & (rows["scope"] == Scope.CORE))
    flags = flags[np.lexsort((rows["channel"][flags], rows["core"][flags]))]
    earlier, later = rows[flags[:-1]], rows[flags[1:]]
    alike = np.logical_and.reduce([earlier[name] == later[name] for name in ("core", "channel", "kind")])
    repeats = flags[1:][alike & (later["kind"] == Kind.SIGNAL) & ~trusted[flags[1:]]]
    rows["kind"][repeats] = Kind.NOTE
    rows["event"][np.isin(rows["event"], repeats)] = NO_EVENT
