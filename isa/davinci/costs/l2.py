"""Which of a stream's accesses to GM find their lines in L2.

The cache is write-back and drops the least recently used lines. Costs are needed before times, so the cores' accesses
are interleaved by how far each core is through its own traffic.
"""

from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array, dense_zeros
from davsim.base.jit import from_python, inlined, jit, native
from davsim.base.raw import Record, pointer, record
from davsim.isa.davinci.costs.bypass import mark_bypasses
from davsim.isa.model.costs import Conditions
from davsim.isa.model.footprints import access_end
from davsim.isa.model.records import ACCESS, GLOBAL_SPACE, READ, ROW, WRITE, Stream

LINE_BYTES = 512
_MOST_CORES = 1 << 12
_PAGE_LINES = 4096
_PAGES = 1 << 18
"""Lines are looked up through pages, since arrays lie far apart."""

VISIT = np.dtype(
    [
        ("row", "i4"),
        ("launch", "i4"),
        ("core", "i2"),
        ("bypasses", "i2"),
        # Counts of lines:
        ("lines", "f4"),
        ("fetched", "f4"),  # from HBM
        ("late", "f4"),  # fetched, or still being fetched for another core
        ("contended", "f4"),  # that another core has in flight too
        ("written_back", "f4"),  # to make room
    ]
)
"""What one row did in L2. Each visit is a turn, and turns count from 1."""
_GROUP = np.dtype(
    [
        *(
            (name, "i4") for name in ("access", "lines", "held")
        ),  # what formed it, its lines then, and those it has left
        *((name, "i4") for name in ("used", "fetched")),  # turns
        *((name, "f4") for name in ("dirty_share", "late_share")),
    ]
)
"""Lines that were last used together. Kernels come back to whole tiles, which then cost one step and not one a line."""
_TURN = np.dtype([("core", "i4"), ("held", "i4"), ("dirty", "f8")])
"""The lines that were last used at this turn."""
_CACHE = np.dtype(
    [
        *(
            (name, "i8") for name in ("rows", "accesses", "visits", "order", "pages", "lines", "groups", "turns")
        ),  # addresses
        *((name, "i8") for name in ("visit_count", "group_count", "turn", "oldest", "held", "capacity", "window")),
        # Of the lines that the current access has taken so far:
        ("taken", "i8"),
        ("fetched", "i8"),
        ("dirty", "f8"),
        ("late", "f8"),
    ]
)


class Use(NamedTuple):
    """What all the visits of a stream come to."""

    present: Array
    """bool, by launch and core: whether it made any."""
    fetched: float
    written_back: float


@inlined
def size_of(access: Record) -> int:
    return int(np.int64(access.size) * access.count * access.outer_count)


@jit
def _list_visits(
    rows: Array, accesses: Array, live: Array, visits: Array, sizes: Array, pages: Array
) -> tuple[int, int]:
    """Returns the number of visits, and of their accesses to GM."""
    count = uses = 0
    for index in range(len(rows)):
        row, size = rows[index], 0
        for position in range(row.access_start, row.access_start + row.access_count):
            access = accesses[position]
            if access.space == GLOBAL_SPACE and live[index]:
                size, uses = size + size_of(access), uses + 1
                first = access.address // (LINE_BYTES * _PAGE_LINES)
                last = access_end(access) // (LINE_BYTES * _PAGE_LINES)
                for page in range(first, min(last + 1, first + _PAGES)):
                    pages[page & (_PAGES - 1)] = 1
        if size:
            visit = visits[count]
            visit.row, visit.launch, visit.core, sizes[count] = index, row.launch, row.core, size
            count += 1
    return count, uses


@inlined
def _line(cache: Record, number: int) -> int:
    """The address of the number of a line's group. Group 0 was never used."""
    page = pointer(cache.pages, np.int32)[number // _PAGE_LINES & (_PAGES - 1)]
    return int(cache.lines + 4 * (page * _PAGE_LINES + number % _PAGE_LINES))


@inlined
def _take(cache: Record, visit: Record, mode: int, group_number: int, count: int) -> None:
    """Takes lines out of a group, and out of HBM if the group has left the cache."""
    group = record(cache.groups, _GROUP, group_number)
    group.held -= count
    cache.taken += count
    if group.used < cache.oldest:
        cache.held += count
        if mode & READ:
            visit.fetched += count
            cache.late, cache.fetched = cache.late + count, cache.turn
        return
    last = record(cache.turns, _TURN, np.int64(group.used))
    last.held -= count
    last.dirty -= group.dirty_share * count
    cache.dirty += group.dirty_share * count
    if cache.turn - group.used < cache.window and last.core != visit.core:
        visit.contended += count
        if cache.turn - group.fetched < cache.window:
            cache.late, cache.fetched = cache.late + group.late_share * count, max(cache.fetched, group.fetched)


@inlined
def _same_lines(a: Record, b: Record) -> bool:
    unit = 1 if (a.stride | a.outer_stride) % LINE_BYTES else LINE_BYTES
    return bool(
        (a.address ^ b.address) | (a.address + a.size - 1) ^ (b.address + b.size - 1) < unit
        and (a.count, a.stride, a.outer_count, a.outer_stride) == (b.count, b.stride, b.outer_count, b.outer_stride)
    )


@inlined
def _regroup(cache: Record, visit: Record, access: Record, new: int) -> None:
    old = count = 0
    for outer in range(access.outer_count):
        for run in range(access.count):
            start = access.address + outer * access.outer_stride + run * access.stride
            for number in range(start // LINE_BYTES, (start + access.size - 1) // LINE_BYTES + 1):
                line = pointer(_line(cache, number), np.int32)
                if line[0] != new:
                    if line[0] != old and count:
                        _take(cache, visit, access.mode, old, count)
                        count = 0
                    old, count, line[0] = line[0], count + 1, new
    _take(cache, visit, access.mode, old, count)


@inlined
def _go_past(visit: Record, access: Record) -> None:
    lines = size_of(access) / LINE_BYTES
    visit.lines += lines
    if access.mode & READ:
        visit.fetched += lines
        visit.late += lines
    if access.mode & WRITE:
        visit.written_back += lines


@inlined
def _use(cache: Record, visit: Record, position: int) -> None:
    access = record(cache.accesses, ACCESS, position)
    number = pointer(_line(cache, access.address // LINE_BYTES), np.int32)[0]
    group = record(cache.groups, _GROUP, np.int64(number))
    cache.taken = cache.fetched = cache.dirty = cache.late = 0
    if (
        number
        and group.held == group.lines
        and _same_lines(access, record(cache.accesses, ACCESS, np.int64(group.access)))
    ):
        _take(cache, visit, access.mode, number, group.lines)
    else:
        cache.group_count += 1
        _regroup(cache, visit, access, cache.group_count)
        group = record(cache.groups, _GROUP, cache.group_count)
    group.access, group.lines, group.held = position, cache.taken, cache.taken
    group.used, group.fetched, group.late_share = cache.turn, cache.fetched, cache.late / cache.taken
    group.dirty_share = 1 if access.mode & WRITE else cache.dirty / cache.taken
    turn = record(cache.turns, _TURN, cache.turn)
    turn.held += cache.taken
    turn.dirty += group.dirty_share * cache.taken
    visit.lines += cache.taken
    visit.late += cache.late


@native
def _take_turns(address: int) -> int:
    cache = record(address, _CACHE, 0)
    for index in range(cache.visit_count):
        visit = record(cache.visits, VISIT, np.int64(pointer(cache.order, np.int32)[index]))
        visit.lines = visit.fetched = visit.late = visit.contended = visit.written_back = 0
        cache.turn += 1
        record(cache.turns, _TURN, cache.turn).core = visit.core
        row = record(cache.rows, ROW, np.int64(visit.row))
        for position in range(row.access_start, row.access_start + row.access_count):
            access = record(cache.accesses, ACCESS, position)
            if access.space == GLOBAL_SPACE and visit.bypasses:
                _go_past(visit, access)
            elif access.space == GLOBAL_SPACE:
                _use(cache, visit, position)
        while cache.held > cache.capacity:
            leaving = record(cache.turns, _TURN, cache.oldest)
            cache.held -= leaving.held
            visit.written_back += max(leaving.dirty, 0.0)
            cache.oldest += 1
    return 0


@jit
def _interleave(visits: Array, places: Array, totals: Array, moved: Array, counts: Array, order: Array) -> None:
    """Sorts each launch's visits, by counting. `places` comes with their sizes, and the other arrays with zeros."""
    first = 0
    while first < len(visits):
        last = first
        while last < len(visits) and visits[last].launch == visits[first].launch:
            totals[visits[last].core] += places[last]
            moved[visits[last].core] = 0
            last += 1
        for index in range(first, last):
            core, size = visits[index].core, places[index]
            places[index] = first + int(moved[core] / totals[core] * (last - first - 1))
            moved[core] += size
            counts[places[index] + 1] += 1
        for index in range(first, last):
            totals[visits[index].core] = 0
        first = last
    for index in range(len(visits)):
        counts[index + 1] += counts[index]
    for index in range(len(visits)):
        order[counts[places[index]]] = index
        counts[places[index]] += 1


def visit_l2(stream: Stream, capacity_bytes: int, conditions: Conditions) -> Array:
    """A VISIT for each executed row that touches GM, in order of row."""
    most = min(len(stream.rows), len(stream.accesses))  # What is never touched takes no room.
    visits, sizes, pages = np.zeros(most, VISIT), np.zeros(most, np.int64), dense_zeros(_PAGES, np.int32)
    count, uses = _list_visits(stream.rows, stream.accesses, stream.executed(), visits, sizes, pages)
    visits, sizes = visits[:count], sizes[:count]
    if count:
        mark_bypasses(stream, visits, conditions.array_ends)
        used = np.flatnonzero(pages)
        pages[used] = np.arange(len(used))
        (totals, moved), order = np.zeros((2, _MOST_CORES)), np.zeros(count, np.int32)
        _interleave(visits, sizes, totals, moved, np.zeros(count + 1, np.int32), order)
        arrays = {
            "rows": np.ascontiguousarray(stream.rows),
            "accesses": np.ascontiguousarray(stream.accesses),
            "visits": visits,
            "order": order,
            "pages": pages,
            "lines": dense_zeros(len(used) * _PAGE_LINES, np.int32),
            "groups": np.zeros(2 * uses + 1, _GROUP),
            "turns": np.zeros(2 * count + 2, _TURN),
        }
        cache = np.zeros(1, _CACHE)
        for name, array in arrays.items():
            cache[name] = array.ctypes.data
        cache["visit_count"], cache["oldest"], cache["capacity"] = count, 1, capacity_bytes // LINE_BYTES
        cache["window"] = np.count_nonzero(moved)
        for _ in range(1 + conditions.warm):
            from_python(_take_turns)(cache.ctypes.data)
    return visits


@jit
def _add_up(visits: Array, present: Array) -> tuple[float, float]:
    fetched = written_back = 0.0
    for visit in visits:
        present[visit.launch, visit.core] = True
        fetched, written_back = fetched + visit.fetched, written_back + visit.written_back
    return fetched, written_back


def use_of(visits: Array, launches: int, cores: int) -> Use:
    present = np.zeros((launches, cores), np.bool_)
    return Use(present, *_add_up(visits, present))
