"""Which of a stream's accesses to GM find their lines in L2.

The cache is write-back and drops the least recently used lines. Costs are needed before times, so the cores' accesses
are interleaved by how far each core is through its own traffic.
"""

import numpy as np

from davsim.isa.dtypes import Array
from davsim.isa.jit import inlined, jit, native
from davsim.isa.raw import Record
from davsim.isa.records import GLOBAL_SPACE, READ, WRITE, Stream

LINE_BYTES = 512
_PAGE_LINES = 4096
_PAGES = 1 << 18
"""Lines are looked up through pages, since arrays lie far apart."""

VISIT = np.dtype(
    [
        ("row", "i4"),
        ("core", "i4"),
        # Counts of lines:
        ("lines", "i4"),
        ("fetched", "i4"),  # from HBM
        ("late", "i4"),  # fetched, or still being fetched for another core
        ("contended", "i4"),  # that another core has in flight too
        ("written_back", "i4"),  # to make room
    ]
)
"""What one row did in L2."""
_LINE = np.dtype([("used", "i4"), ("fetched", "i4")])
"""The turns at which it was last used (doubled, plus one if it is dirty) and last fetched. Turns count from 1."""
_TURN = np.dtype([("core", "i4"), ("held", "i4"), ("dirty", "i4")])
"""The lines that were last used at this turn."""
_CACHE = np.dtype([(name, "i8") for name in ("turn", "oldest", "held", "capacity", "window")])


@inlined
def size_of(access: Record) -> int:
    return int(np.int64(access.size) * access.count * access.outer_count)


@jit
def _list_visits(rows: Array, accesses: Array, live: Array, visits: Array, sizes: Array, pages: Array) -> int:
    count = 0
    for index in range(len(rows)):
        row, size = rows[index], 0
        for position in range(row.access_start, row.access_start + row.access_count):
            access = accesses[position]
            if access.space == GLOBAL_SPACE and live[index]:
                size += size_of(access)
                span = (access.count - 1) * access.stride + (access.outer_count - 1) * access.outer_stride + access.size
                first = access.address // (LINE_BYTES * _PAGE_LINES)
                for page in range(
                    first, min((access.address + span) // (LINE_BYTES * _PAGE_LINES) + 1, first + _PAGES)
                ):
                    pages[page & (_PAGES - 1)] = 1
        if size:
            visits[count].row, visits[count].core, sizes[count] = index, row.core, size
            count += 1
    return count


@inlined
def _use_line(cache: Record, line: Record, turns: Array, visit: Record, mode: int) -> None:
    used, dirty = line.used >> 1, line.used & 1
    visit.lines += 1
    if used >= cache.oldest:
        turns[used].held -= 1
        turns[used].dirty -= dirty
        if cache.turn - used < cache.window and turns[used].core != visit.core:
            visit.contended += 1
            visit.late += line.fetched > 0 and cache.turn - line.fetched < cache.window
    else:
        dirty = 0
        cache.held += 1
        if mode & READ:
            line.fetched = cache.turn
            visit.fetched += 1
            visit.late += 1
    dirty |= (mode & WRITE) != 0
    line.used = 2 * cache.turn + dirty
    turns[cache.turn].held += 1
    turns[cache.turn].dirty += dirty


@native
def _use_lines(cache: Record, pages: Array, lines: Array, turns: Array, visit: Record, access: Record) -> None:
    for outer in range(access.outer_count):
        for run in range(access.count):
            start = access.address + outer * access.outer_stride + run * access.stride
            for number in range(start // LINE_BYTES, (start + access.size - 1) // LINE_BYTES + 1):
                line = lines[pages[number // _PAGE_LINES & (_PAGES - 1)] * _PAGE_LINES + number % _PAGE_LINES]
                if line.used >> 1 != cache.turn:
                    _use_line(cache, line, turns, visit, access.mode)


@jit
def _take_turns(
    state: Array, pages: Array, lines: Array, turns: Array, visits: Array, order: Array, rows: Array, accesses: Array
) -> None:
    cache = state[0]
    for index in order:
        visit = visits[index]
        visit.lines = visit.fetched = visit.late = visit.contended = visit.written_back = 0
        cache.turn += 1
        turns[cache.turn].core = visit.core
        row = rows[visit.row]
        for position in range(row.access_start, row.access_start + row.access_count):
            if accesses[position].space == GLOBAL_SPACE:
                _use_lines(cache, pages, lines, turns, visit, accesses[position])
        while cache.held > cache.capacity:
            cache.held -= turns[cache.oldest].held
            visit.written_back += turns[cache.oldest].dirty
            cache.oldest += 1


def _interleaved(stream: Stream, visits: Array, sizes: Array) -> Array:
    launches = stream.rows["launch"][visits["row"]].astype(np.int64)
    programs = launches << 16 | visits["core"]
    by_program = np.argsort(programs, kind="stable")
    firsts = np.flatnonzero(np.diff(programs[by_program], prepend=-1))
    lengths, moved = np.diff(firsts, append=len(visits)), np.cumsum(sizes[by_program]) - sizes[by_program]
    totals = np.add.reduceat(sizes[by_program], firsts)
    progress = (moved - np.repeat(moved[firsts], lengths)) / np.repeat(totals, lengths)
    return by_program[np.argsort(launches[by_program] + progress, kind="stable")]


def visit_l2(stream: Stream, capacity_bytes: int, warm: bool) -> Array:
    """A VISIT for each executed row that touches GM, in order of row."""
    live = np.zeros(len(stream.rows), np.bool_)
    live[stream.order] = True
    most = int(np.count_nonzero(stream.accesses["space"] == GLOBAL_SPACE))
    visits, sizes, pages = np.zeros(most, VISIT), np.zeros(most, np.int64), np.zeros(_PAGES, np.int32)
    count = _list_visits(stream.rows, stream.accesses, live, visits, sizes, pages)
    visits, sizes = visits[:count], sizes[:count]
    if count:
        used = np.flatnonzero(pages)
        pages[used] = np.arange(len(used))
        lines, turns = np.zeros(len(used) * _PAGE_LINES, _LINE), np.zeros(2 * count + 2, _TURN)
        order, cores = _interleaved(stream, visits, sizes), np.count_nonzero(np.bincount(visits["core"]))
        state = np.array([(0, 1, 0, capacity_bytes // LINE_BYTES, cores)], _CACHE)
        for _ in range(1 + warm):
            _take_turns(state, pages, lines, turns, visits, order, stream.rows, stream.accesses)
    return visits
