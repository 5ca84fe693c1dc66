"""Synchronisation that a dump does not show. What it may order is left out of the race check, and that is said."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from davsim._interop.vendor_dump.logs import Executed
from davsim.base.arrays import Array
from davsim.isa.davinci import dump_decoding
from davsim.isa.model.footprints import access_rows, common_bytes, ends
from davsim.isa.model.records import GLOBAL_SPACE, INHERITED_EVENT, ISSUE_PIPE, NO_EVENT, READ, WRITE, Kind, Scope
from davsim.traces.coverage import undecoded_rows
from davsim.traces.recording import Recording

_CACHE_LINE_BYTES = 64


def has_undecoded_cross_core_flags(recording: Recording) -> bool:
    return any(op.name in dump_decoding.CROSS_CORE for op in recording.ops)


def leave_out_unknown_order(recording: Recording, executed: list[Executed], trusted: Array, any_cut: bool) -> list[str]:
    """Changes the rows and accesses, and returns what can then not be checked."""
    rows, accesses, gaps = recording.rows, recording.accesses, []
    owners = access_rows(recording)
    sent = (rows["kind"] == Kind.SIGNAL) & (rows["scope"] != Scope.CORE)
    unpaired = (rows["event"] == INHERITED_EVENT) & (rows["scope"] != Scope.CORE)
    lacks_partners = (rows["scope"][sent] == Scope.PARTNERS).any() and recording.launches[0].core != "mix"
    lacks_flags = unpaired.any() or has_undecoded_cross_core_flags(recording)

    reason = None
    if lacks_flags:
        reason = "some flags between cores could not be paired"
    elif polls := [*_shared_flushes(recording, executed, owners), *_polling_loads(recording, owners)]:
        logged = executed[polls[0]].logged
        reason = f"cores may be waiting for each other by polling it, as with {logged.name} at {logged.place}"
    if reason:
        accesses["mode"][accesses["space"] == GLOBAL_SPACE] &= ~(READ | WRITE)
        gaps.append(f"global memory was not checked for races, since {reason}")
    if lacks_partners:
        gaps.append("flags are sent to cores whose logs are not in the dump, so those were not checked")

    if lacks_flags or lacks_partners or any_cut:
        # The answer to a flag can order the sender's own pipes, and nothing says that a flag was never waited for.
        answers = unpaired & np.isin(rows["core"], rows["core"][sent])
        awaited = np.isin(rows["event"], rows["event"][(rows["kind"] == Kind.WAIT) & (rows["event"] >= 0)])
        for changed, kind in ((answers, Kind.FENCE), (sent & ~awaited, Kind.NOTE)):
            rows["kind"][changed], rows["event"][changed] = kind, NO_EVENT

    unknown = [
        dump_decoding.affects_others(op.name) and op.name not in dump_decoding.CROSS_CORE for op in recording.ops
    ]
    if len(found := np.flatnonzero(trusted & undecoded_rows(recording) & np.array(unknown)[rows["op"]])):
        accesses["mode"][np.isin(rows["core"][owners], rows["core"][found])] &= ~(READ | WRITE)
        logged = executed[found[0]].logged
        gaps.append(
            f"cores that run {logged.name}, as at {logged.place}, were not checked for races: "
            "it could not be decoded, and it governs other instructions"
        )
    return gaps


def _global_stores(recording: Recording, owners: Array) -> tuple[Array, Array]:
    """The accesses, and beside each its core."""
    stores = (recording.accesses["space"] == GLOBAL_SPACE) & (recording.accesses["mode"] & WRITE != 0)
    return recording.accesses[stores], recording.rows["core"][owners[stores]]


def _shared_flushes(recording: Recording, executed: list[Executed], owners: Array) -> Iterator[int]:
    """Each DCCI of a line that another core flushes or stores to. Scalar code needs one to poll."""
    flushes: dict[int, dict[int, int]] = defaultdict(dict)
    for row, item in enumerate(executed):
        if address := dump_decoding.flushed_address(item.logged.name, item.logged.detail):
            flushes[address - address % _CACHE_LINE_BYTES].setdefault(int(recording.rows["core"][row]), row)
    stores, cores = _global_stores(recording, owners)
    stops = ends(stores)
    for line, by_core in flushes.items():
        writers = cores[(stores["address"] < line + _CACHE_LINE_BYTES) & (stops > line)]
        if len({*by_core, *writers.tolist()}) > 1:
            yield min(by_core.values())


def _polling_loads(recording: Recording, owners: Array) -> Iterator[int]:
    """Each transfer that rereads what another core stores, after the scalar unit has waited and looked at memory."""
    rows, accesses = recording.rows, recording.accesses
    scalar = rows["pipe"] == ISSUE_PIPE
    looks = np.cumsum(scalar & undecoded_rows(recording))
    waits = np.cumsum(scalar & np.isin(rows["kind"], (Kind.WAIT, Kind.FENCE)))
    stores, cores = _global_stores(recording, owners)
    stops, seen = ends(stores), set[tuple[int, bytes]]()
    for earlier, later in pairwise(np.flatnonzero(accesses["space"] == GLOBAL_SPACE).tolist()):
        first, second, load = owners[earlier], owners[later], accesses[later]
        if load["mode"] & WRITE or load != accesses[earlier] or rows["core"][first] != rows["core"][second]:
            continue
        key = int(rows["core"][second]), load.tobytes()
        if key in seen or looks[first] == looks[second] or waits[first] == waits[second]:
            continue
        seen.add(key)
        near = (cores != key[0]) & (stops > load["address"]) & (stores["address"] < ends(accesses[[later]]))
        if any(common_bytes(store, load) for store in stores[near]):
            yield int(second)
