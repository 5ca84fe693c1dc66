"""What Matmul's headers need to know of a launch, the check of the vendor's flags, and the calls behind findings."""

from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np

from davsim.isa.model.records import READ, Kind, Scope
from davsim.sim.engine.engine import Engine
from davsim.sim.services import Remark, Request
from davsim.traces.findings import ON_REQUEST, Finding, Location
from davsim.traces.recording import Recording


def team(request: Request) -> int:
    """Four times the number of the group of cores that runs this block, plus the cores in it beside the first.

    Takes the system workspace, whose messages have to arrive even with values off.
    """
    request.engine.unshield(request.arguments[0])
    slots = request.engine.cores["slot"]
    return 4 * _group(request) + int(np.count_nonzero(slots == slots[request.core])) - 1


@dataclass
class _Waits:
    """The rows that wait for a cross-core flag, among the first `scanned`. Each core adds the newer ones."""

    scanned: int = 0
    rows: list[int] = field(default_factory=list)
    while_served: dict[int, list[int]] = field(default_factory=dict)
    """By group of cores: those of its vector cores since they registered their objects."""


_WAITS: WeakKeyDictionary[Engine, _Waits] = WeakKeyDictionary()


def rows_so_far(request: Request) -> int:
    return len(request.engine.peek("rows"))


def collect_waits(request: Request) -> int:
    """Takes the row at which a vector core registered its objects. It is now done with them."""
    rows, waits = request.engine.peek("rows"), _WAITS.setdefault(request.engine, _Waits())
    newer = rows[waits.scanned :]
    waits.rows += (
        waits.scanned + np.flatnonzero((newer["kind"] == Kind.WAIT) & (newer["scope"] != Scope.CORE))
    ).tolist()
    waits.scanned = len(rows)
    found = np.array(waits.rows, np.int64)
    own = found[(found >= request.arguments[0]) & (rows["core"][found] == request.core)]
    waits.while_served.setdefault(_group(request), []).extend(own.tolist())
    return 0


def check_reserved_flags(request: Request) -> int:
    """Takes a bit for each object that a cube core has served, and the number of objects.

    The vendor's cube core answers object i with flags 2i and 2i + 1, which reach both vector cores. davsim's answers
    through memory, so it would not disturb a kernel's own wait for one of them.
    """
    served, reserved = request.arguments[0], 2 * request.arguments[1]
    waits = _WAITS.setdefault(request.engine, _Waits()).while_served.pop(_group(request), [])
    for row in request.engine.peek("rows")[waits]:
        if served >> (int(row["channel"]) // 2) & 1:
            message = (
                f"the kernel waits for cross-core flag {row['channel']}, "
                f"but Matmul raises flags 0 to {reserved - 1} for its own use and may end the wait early"
            )
            fix = f"use a flag from {reserved} up"
            request.remarks.append(Remark("flag", "error", message, int(row["site"]), int(row["core"]), fix))
    return 0


def with_requests(recording: Recording) -> list[Finding]:
    """All that a cube core does for Matmul is at the line that registers it. This adds the call that asked for it."""
    functions = [{frame.function for frame in site.frames if frame.library} for site in recording.sites]
    is_served = np.array(["Serve" in names for names in functions])
    if not recording.findings or not is_served.any():
        return recording.findings
    passes_message = np.array([any(name.startswith("Transfer") for name in names) for names in functions])
    rows = recording.rows
    words = recording.order[(passes_message[rows["site"]] & (rows["access_count"] > 0))[recording.order]]
    accesses = recording.accesses[rows["access_start"][words]]

    def requested(finding: Finding) -> Finding:
        calls: list[Location] = []
        for row in (row for row in finding._rows if is_served[rows["site"][row]]):
            is_own = rows["core"][words] == rows["core"][row]
            for read in np.flatnonzero(is_own & (words < row) & (accesses["mode"] & READ != 0))[-1:]:
                sent = np.flatnonzero(~is_own[:read] & (accesses["address"][:read] == accesses["address"][read]))
                calls += [recording.locate(int(words[last]), ON_REQUEST)[0] for last in sent[-1:]]
        return replace(finding, locations=(*finding.locations, *dict.fromkeys(calls)))

    return [requested(finding) for finding in recording.findings]


def _group(request: Request) -> int:
    return int(request.engine.cores["slot"][request.core])
