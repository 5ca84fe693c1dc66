"""The scalar data cache, which nothing keeps coherent with other cores or with transfers.

A line stays in a core's cache from the first access until a flush or the end of the kernel. It is read from memory at
the start of that stay, and if it was stored to, it is written back whole at the end.
"""

from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined, jit
from davsim.isa.model.footprints import accesses_of, ends, spread
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import CACHED, GLOBAL_SPACE, READ, WRITE, Scope
from davsim.sim.check.folding import finding, groups, places, runners
from davsim.sim.check.order.clocks import ordered
from davsim.sim.check.order.edges import neighbours, positions
from davsim.sim.check.races.search import Races
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

_AT_EXIT = -1
_TOUCH = np.dtype(
    [
        ("line", "i8"),
        ("row", "i4"),
        ("start", "i1"),  # the bytes touched, within the line
        ("end", "i1"),
        ("mode", "i2"),
        ("core", "i2"),
        ("cached", "?"),
        # The rows that begin and end the line's stay in the cache. For other accesses, both are the row itself.
        ("fill", "i4"),
        ("flush", "i4"),
    ],
    align=True,
)


def cache_findings(recording: Recording, races: Races, modes: Array) -> Iterator[Finding]:
    """`modes` is the mode of every access."""
    touches = _contested_touches(recording, races, modes)
    if len(touches):
        _find_stays(recording, touches)
        reads, writes = _pairs(recording, touches)
        yield from _stale_reads(recording, races, touches, *reads)
        yield from _shared_lines(recording, races, touches, *writes)


def _contested_touches(recording: Recording, races: Races, modes: Array) -> Array:
    """By line and then as they ran: the touches of lines that are written and that one cache does not have alone."""
    size, atoms = recording.machine.ordering.cache_line_bytes, races.atoms
    arenas = atoms.arenas[: atoms.first_arena[GLOBAL_SPACE + 1]]
    addresses = recording.accesses["address"][np.flatnonzero(modes & CACHED)]
    nearby = np.searchsorted(arenas["start"] - 2 * size, addresses) > np.searchsorted(arenas["end"] + size, addresses)
    if not nearby.any():
        return np.empty(0, _TOUCH)
    lines = np.unique(addresses[nearby] // size)
    indices, owners = accesses_of(recording, recording.order)
    is_global = recording.accesses["space"][indices] == GLOBAL_SPACE
    touches = _touches(recording, recording.accesses[indices[is_global]], owners[is_global], lines)
    touches = touches[np.lexsort((positions(recording)[touches["row"]], touches["line"]))]
    if not len(touches):
        return touches
    firsts = np.flatnonzero(np.diff(touches["line"], prepend=-1))
    users = np.where(touches["cached"], runners(recording, touches["row"]), -1)
    contested = np.minimum.reduceat(users, firsts) != np.maximum.reduceat(users, firsts)
    contested &= np.bitwise_or.reduceat(touches["mode"], firsts) & WRITE != 0
    return np.compress(np.repeat(contested, np.diff(firsts, append=len(touches))), touches)


def _touches(recording: Recording, accesses: Array, owners: Array, lines: Array) -> Array:
    size = recording.machine.ordering.cache_line_bytes

    def lines_within(starts: Array, stops: Array) -> tuple[Array, Array]:
        low = np.searchsorted(lines, starts // size)
        return low, np.searchsorted(lines, (stops - 1) // size, side="right") - low

    near = lines_within(accesses["address"], ends(accesses))[1] > 0
    accesses, owners = accesses[near], owners[near]
    run, which = spread(np.zeros(len(accesses), np.int64), accesses["count"].astype(np.int64) * accesses["outer_count"])
    outer, inner = np.divmod(run, accesses["count"][which])
    starts = accesses["address"][which] + outer * accesses["outer_stride"][which] + inner * accesses["stride"][which]
    stops = starts + accesses["size"][which]
    line, run = spread(*lines_within(starts, stops))
    touches = np.empty(len(run), _TOUCH)
    touches["line"], touches["mode"] = lines[line], accesses["mode"][which[run]]
    touches["row"] = touches["fill"] = touches["flush"] = owners[which[run]]
    touches["start"] = np.maximum(starts[run] - lines[line] * size, 0)
    touches["end"] = np.minimum(stops[run] - lines[line] * size, size)
    touches["core"], touches["cached"] = recording.rows["core"][touches["row"]], touches["mode"] & CACHED != 0
    return touches


def _find_stays(recording: Recording, touches: Array) -> None:
    """Fills in the `fill` and `flush` of each cached touch."""
    rows = recording.rows
    cached = np.flatnonzero(touches["cached"])
    if not len(cached):
        return
    row, line, core = (touches[name][cached] for name in ("row", "line", "core"))
    flush = _next_flushes(recording, row, line)
    in_time = (rows["launch"][flush] == rows["launch"][row]) & (rows["block"][flush] == rows["block"][row])
    touches["flush"][cached] = flush = np.where(in_time & (flush >= 0), flush, _AT_EXIT)
    by_core = np.lexsort((core, line))
    stay = (key[by_core] for key in (line, core, flush, rows["launch"][row], rows["block"][row]))
    fills = np.append(True, np.logical_or.reduce([key[1:] != key[:-1] for key in stay]))
    touches["fill"][cached[by_core]] = row[by_core[fills]][np.cumsum(fills) - 1]


def _next_flushes(recording: Recording, rows: Array, lines: Array) -> Array:
    """For each row and the line that it touches, its core's next flush of that line or of the whole cache; or -1."""
    ordering = recording.machine.ordering
    flushes = ordering.flushes(recording)
    of_all = neighbours(recording, flushes["row"][flushes["address"] < 0], rows, after=True)
    single = flushes[flushes["address"] >= 0]
    # Sorted together with the touches, the next flush of a touch's own line is the next flush in the list.
    both_rows = np.append(rows, single["row"])
    both_cores = recording.rows["core"][both_rows]
    both_lines = np.append(lines, single["address"] // ordering.cache_line_bytes)
    order = np.lexsort((both_rows, both_cores, both_lines))
    touch_slots, flush_slots = np.argsort(order)[: len(rows)], np.flatnonzero(order >= len(rows))
    following = order[np.append(flush_slots, 0)[np.searchsorted(flush_slots, touch_slots)]]
    is_own = (following >= len(rows)) & (both_lines[following] == lines)
    is_own &= both_cores[following] == recording.rows["core"][rows]
    of_line = both_rows[following]
    return np.where(is_own & ((of_all < 0) | (of_line < of_all)), of_line, of_all)


def _pairs(recording: Recording, touches: Array) -> tuple[Array, Array]:
    """Each read with the last writes of its bytes, and each write with every user's last write to its line."""
    users = np.empty(2 * len(recording.machine.cores), np.int64)
    last_of_byte = np.empty(recording.machine.ordering.cache_line_bytes, np.int64)
    count = _pair_up(touches, last_of_byte, users, np.empty((0, 3), np.int64))
    pairs = np.empty((count, 3), np.int64)
    _pair_up(touches, last_of_byte, users, pairs)
    return pairs[pairs[:, 2] == READ, :2].T, pairs[pairs[:, 2] == WRITE, :2].T


@jit
def _pair_up(touches: Array, last_of_byte: Array, last_of_user: Array, pairs: Array) -> int:
    """Returns how many pairs there are, even if `pairs` has no room for them."""
    count = users = 0
    for i in range(len(touches)):
        touch = touches[i]
        if i == 0 or touch.line != touches[i - 1].line:
            users = 0
            for byte in range(len(last_of_byte)):
                last_of_byte[byte] = -1
        seen = -1
        for byte in range(touch.start, touch.end):
            if touch.mode & READ and last_of_byte[byte] >= 0 and last_of_byte[byte] != seen:
                seen = last_of_byte[byte]
                count = _add_pair(pairs, count, seen, i, READ)
            if touch.mode & WRITE:
                last_of_byte[byte] = i
        if touch.mode & WRITE:
            own = users
            for user in range(users):
                other = touches[last_of_user[user]]
                own = user if other.core == touch.core and other.cached == touch.cached else own
                if other.cached or touch.cached:
                    count = _add_pair(pairs, count, last_of_user[user], i, WRITE)
            last_of_user[own], users = i, max(users, own + 1)
    return count


@inlined
def _add_pair(pairs: Array, count: int, write: int, touch: int, mode: int) -> int:
    if count < len(pairs):
        pairs[count, 0], pairs[count, 1], pairs[count, 2] = write, touch, mode
    return count + 1


def _suspects(recording: Recording, touches: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """Drops the pairs that one cache serves, that no cache serves, or that the end of a launch separates."""
    earlier, later, rows = touches[first], touches[second], recording.rows
    one_cache = runners(recording, earlier["row"]) == runners(recording, later["row"])
    kept = (earlier["cached"] | later["cached"]) & ~(one_cache & earlier["cached"] & later["cached"])
    kept &= rows["launch"][earlier["row"]] == rows["launch"][later["row"]]
    return earlier[kept], later[kept]


def _reaches_memory(races: Races, touches: Array, write: Array, other: Array, before: Array) -> Array:
    """Whether each write is in memory before the row `before` of the touch `other`."""
    # A loop that polls a line sees a store to it only once it has been flushed.
    polls = touches[np.isin(touches["row"], races.polling.reads)]
    polled = np.isin(other["line"] << 16 | other["core"], polls["line"] << 16 | polls["core"])
    flushed = write["flush"] != _AT_EXIT
    done = np.where(flushed & ~polled, write["flush"], write["row"])
    return np.asarray(flushed & ordered(races.clocks, done, before, anywhere=True))


def _stale_reads(recording: Recording, races: Races, touches: Array, first: Array, second: Array) -> Iterator[Finding]:
    flush = recording.machine.ordering.flush_name
    write, read = _suspects(recording, touches, first, second)
    is_poll = np.isin(read["row"], races.polling.reads)
    kept = ordered(races.clocks, write["row"], read["row"], anywhere=True) | is_poll  # The rest are races.
    write, read, is_poll = write[kept], read[kept], is_poll[kept]
    unflushed = write["cached"] & np.where(
        is_poll, write["flush"] == _AT_EXIT, ~_reaches_memory(races, touches, write, read, read["row"])
    )
    for members in _folded(recording, write, read, unflushed):
        i = members[0]
        message = f"{_name(recording, read[i])} is read while a scalar store to it may still be in a data cache"
        # A poll does see the store when the writer's kernel ends, unless that waits for an answer first.
        is_only_late = is_poll[members].all() and not _waits_afterwards(recording, races, write["row"][members])
        breach = Breach("warning" if is_only_late else "error", message, f"call {flush} on the line after the store")
        parts = [(write["row"][i], _role(recording, write[i])), (read["row"][i], _role(recording, read[i]))]
        yield finding(recording, "cache", breach, parts, read["row"][members])
    stale = ~unflushed & (read["fill"] != read["row"]) & ~_reaches_memory(races, touches, write, read, read["fill"])
    for members in _folded(recording, write, read, stale):
        i = members[0]
        message = f"a scalar load of {_name(recording, read[i])} may get an old copy from the data cache"
        breach = Breach("error", message, f"call {flush} on the line before the load")
        parts = [(write["row"][i], _role(recording, write[i])), (read["row"][i], _role(recording, read[i]))]
        if recording.rows["site"][read["fill"][i]] != recording.rows["site"][read["row"][i]]:
            parts.insert(0, (read["fill"][i], "brings the line into the cache"))
        yield finding(recording, "cache", breach, parts, read["row"][members])


def _waits_afterwards(recording: Recording, races: Races, stores: Array) -> bool:
    """Whether any of these rows is followed, in its block, by a wait for another core."""
    rows = recording.rows
    waits = np.union1d(races.polling.reads, np.flatnonzero(rows["scope"] == Scope.REMOTE))
    following = neighbours(recording, waits, stores, after=True)
    return bool(np.any((following >= 0) & (rows["block"][following] == rows["block"][stores])))


def _shared_lines(recording: Recording, races: Races, touches: Array, first: Array, second: Array) -> Iterator[Finding]:
    size = recording.machine.ordering.cache_line_bytes
    earlier, later = _suspects(recording, touches, first, second)
    same_bytes = (earlier["start"] < later["end"]) & (later["start"] < earlier["end"])
    is_race = same_bytes & ~ordered(races.clocks, earlier["row"], later["row"], anywhere=True)
    clash = ~is_race & ~_reaches_memory(races, touches, earlier, later, later["fill"])
    for members in _folded(recording, earlier, later, clash):
        one, other = earlier[members[0]], later[members[0]]
        line = recording.name_bytes(GLOBAL_SPACE, int(one["line"]) * size, (int(one["line"]) + 1) * size)
        fix = f"give each writer whole lines of {size} bytes, or store all of the line by transfers"
        if one["cached"] and other["cached"]:
            breach = Breach("error", f"two cores make scalar stores to the cache line {line}", fix)
        else:
            breach = Breach("error", f"a scalar store and a transfer both write to the cache line {line}", fix)
        parts = [(touch["row"], _role(recording, touch)) for touch in (one, other)]
        note = "a cache writes the whole line back, which can undo the other write"
        yield finding(recording, "cache", breach, parts, later["row"][members], [note])


def _folded(recording: Recording, earlier: Array, later: Array, chosen: Array) -> list[Array]:
    indices = np.flatnonzero(chosen)
    first, second = places(recording, earlier["row"][indices]), places(recording, later["row"][indices])
    return [indices[members] for members in groups(np.minimum(first, second), np.maximum(first, second))]


def _name(recording: Recording, touch: Array) -> str:
    base = int(touch["line"]) * recording.machine.ordering.cache_line_bytes
    return recording.name_bytes(GLOBAL_SPACE, base + int(touch["start"]), base + int(touch["end"]))


def _role(recording: Recording, touch: Array) -> str:
    machine, verb = recording.machine, "write" if touch["mode"] & WRITE else "read"
    return f"{verb}, {machine.pipes[recording.rows['pipe'][touch['row']]]} of {machine.cores[touch['core']]}"
