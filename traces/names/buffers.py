"""From the rows of one block on one core, the stretches of its local memories that the source has names for.

Two things tie a name to an address. A note declares a buffer, on a line that names it. And an instruction has an
address as an operand, where its line has a variable as the argument.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import accesses_of, ends
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import AUTOMATIC, CONTINUES, GLOBAL_SPACE, Kind, Op, Stream
from davsim.isa.model.sites import Frame, Site, SiteTrait
from davsim.isa.numerics.dtypes import BY_NAME
from davsim.traces.names import spelling
from davsim.traces.names.spelling import Argument

_LOOKAHEAD_LINES = 8
_LOOKBACK_LINES = 300
"""For a declaration. Generated kernels have thousands of lines, and as many tensors."""
_MOST_PLACES = 16
"""An argument such as `tiles[i]` serves as a name by itself if it has no more addresses than this."""


@dataclass(eq=False)
class Buffer:
    """A named stretch of a local memory. Several may hold the same bytes, at one time or one after another."""

    name: str
    space: int
    address: int
    size_bytes: int
    """As declared, or else as far as instructions reach through the name."""
    dtype: str
    """Such as `f16`; empty if neither the source nor an instruction tells."""
    file: str
    line: int
    """Where it is declared, or else first used."""
    is_allocation: bool = False
    """Set aside for a queue or a pool. Tensors lie inside such buffers."""
    rows: Array = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)
    """Those that declare it or go by its name, ascending."""

    @property
    def end(self) -> int:
        return self.address + self.size_bytes

    def spell(self, start: int, end: int) -> str:
        """Elements in decimal, as `x[1]` or `x[0:64]`. Bytes in hexadecimal, if they are not whole elements."""
        start, end = start - self.address, end - self.address
        item_bytes = BY_NAME[self.dtype].bits // 8 if self.dtype else 0
        if not item_bytes or start % item_bytes or end % item_bytes:
            return f"{self.name}[{start:#06x}:{end:#06x}]"
        first, last = start // item_bytes, end // item_bytes
        return f"{self.name}[{first}]" if last == first + 1 else f"{self.name}[{first}:{last}]"


class _Use(NamedTuple):
    """The instructions from one line that have one argument at one address."""

    argument: Argument
    frame: Frame
    space: int
    address: int
    end: int
    dtype: str
    rows: Array


@dataclass(frozen=True)
class Namer:
    stream: Stream
    machine: Machine
    sites: tuple[Site, ...]
    lines: Mapping[str, list[str]]
    plain_calls: str
    """See `Conventions.plain_calls`."""

    def buffers(self, rows: Array) -> list[Buffer]:
        """In order of memory and address. `rows` are all those of one block on one core."""
        rows = rows[self.stream.rows["marks"][rows] & AUTOMATIC == 0]
        found = _Found(self, list(self._declared(rows)))
        uses = list(self._uses(rows))
        for use in uses:
            if use.argument.is_whole:
                found.add(use.argument.variable, use.address, use)
        parts = [use for use in uses if not use.argument.is_whole and not found.add_part(use)]
        for alike in _grouped(parts).values():
            if alike[0].argument.variable and len({use.address for use in alike}) <= _MOST_PLACES:
                for use in alike:
                    found.add(use.argument.text, use.address, use)
        return found.finish()

    def text_at(self, frame: Frame, count: int = 1) -> str:
        lines = self.lines.get(frame.file, [])[frame.line - 1 : frame.line - 1 + count]
        return "\n".join(map(spelling.without_comments, lines))

    def text_above(self, file: str, line: int) -> str:
        return "\n".join(self.lines.get(file, [])[max(line - _LOOKBACK_LINES, 0) : line])

    def _arguments(self, frame: Frame, function: str) -> list[str]:
        """None if the line has two calls of the function, since rows cannot tell them apart."""
        if len(spelling.call_starts(self.text_at(frame), function)) != 1:
            return []
        return spelling.call_arguments(self.text_at(frame, _LOOKAHEAD_LINES), function)

    def _declared(self, rows: Array) -> Iterator[Buffer]:
        stream = self.stream
        declares = np.array([_is_declaration(op) for op in stream.ops], bool)
        rows = rows[declares[stream.rows["op"][rows]]]
        for alike in _split(rows, stream.rows["site"][rows], stream.rows["operand_start"][rows]):
            row = int(alike[0])
            site, op = self.sites[stream.rows["site"][row]], stream.ops[stream.rows["op"][row]]
            frame, is_allocation = site.user_frames[0], SiteTrait.ALLOCATION in site.traits
            space, start, size_bytes = (stream.operand(row, name) for name in ("space", "start", "size_bytes"))
            count = stream.operand(row, "count") if "count" in op.present else 1
            name = self._declared_name(site)
            for i in range(count if name and GLOBAL_SPACE < space < len(self.machine.memories) else 0):
                numbered, address = f"{name}#{i}" if count > 1 else name, start + i * size_bytes
                yield Buffer(numbered, space, address, size_bytes, "", frame.file, frame.line, is_allocation, alike)

    def _declared_name(self, site: Site) -> str:
        frame = site.user_frames[0]
        if site.high_level_call or not site.call:
            return ""
        if SiteTrait.ALLOCATION in site.traits:
            return "".join(spelling.read_argument(text).text for text in self._arguments(frame, site.call)[:1])
        line = self.text_at(frame)
        if site.call.startswith("Set"):
            return spelling.receiver(line, site.call)
        # A call that is given a tensor may cut views from it for its own use.
        is_constructed = re.search(rf"\b{re.escape(site.call)}\s*<", line)
        return spelling.assigned(line) if is_constructed else ""

    def _uses(self, rows: Array) -> Iterator[_Use]:
        stream = self.stream
        calls = np.cumsum(stream.rows["marks"][rows] & CONTINUES == 0)
        is_work = (stream.rows["kind"][rows] == Kind.WORK) & (stream.rows["access_count"][rows] > 0)
        rows, calls = rows[is_work], calls[is_work]
        by_call: dict[tuple[tuple[Frame, ...], str], list[Array]] = defaultdict(list)
        for members in _split(np.arange(len(rows)), stream.rows["site"][rows]):
            site = self.sites[stream.rows["site"][rows[members[0]]]]
            if not site.high_level_call:
                by_call[site.user_frames, site.call].append(members)
        for (frames, call), parts in by_call.items():
            members = np.sort(np.concatenate(parts))
            by_op = _split(members, stream.rows["op"][rows[members]])
            ops = [stream.ops[stream.rows["op"][rows[own[0]]]] for own in by_op]
            is_plain = len({op.name for op in ops}) == 1 and re.fullmatch(self.plain_calls, call)
            for op, own in zip(ops, by_op, strict=True):
                is_direct, is_scalar = call in ("", op.name), op.name.startswith("scalar_")
                firsts = own if is_direct or is_scalar else own[np.searchsorted(calls[own], calls[own])]
                if is_scalar:
                    arguments = self._element(frames[0], call, op)
                else:
                    arguments = self._by_operand(frames[0], call or op.name, op) if is_direct or is_plain else {}
                for operand, argument in arguments.items():
                    yield from self._through(argument, frames[0], op, operand, rows[own], rows[firsts])

    def _element(self, frame: Frame, method: str, op: Op) -> dict[int, Argument]:
        argument = spelling.element(self.text_at(frame), method)
        addresses = [i for i, info in enumerate(op.operands) if info.role == "address"]
        return {addresses[0]: argument} if argument and addresses else {}

    def _by_operand(self, frame: Frame, function: str, op: Op) -> dict[int, Argument]:
        instruction = self.machine.target.instructions.get(op.name)
        signatures = instruction.signatures if instruction else ()
        written, found = self._arguments(frame, function), {}
        for operand, info in enumerate(op.operands):
            places = {signature.index(info.name) if info.name in signature else -1 for signature in signatures}
            if info.role == "address" and len(places) == 1 and 0 <= min(places) < len(written):
                found[operand] = spelling.read_argument(written[min(places)])
        return found

    def _through(
        self, argument: Argument, frame: Frame, op: Op, operand: int, rows: Array, firsts: Array
    ) -> Iterator[_Use]:
        """`firsts` has, for each row, the first of its call. Later ones work further into the argument."""
        stream, info = self.stream, op.operands[operand]
        if info.space == GLOBAL_SPACE:
            return
        # An instruction may carry a second address in the upper half of an operand.
        addresses = stream.operands[stream.rows["operand_start"][firsts] + operand] & 0xFFFFFFFF
        dtype = "" if argument.is_cast or BY_NAME[info.dtype or "void"].kind == "v" else info.dtype
        for members in _split(np.arange(len(rows)), addresses):
            accesses = stream.accesses[accesses_of(stream, rows[members])[0]]
            own = accesses[(accesses["operand"] == operand) & (accesses["space"] == info.space)]
            if len(own):
                address = int(addresses[members[0]]) - argument.elements_in * int(own["size"][0])
                yield _Use(argument, frame, info.space, address, int(ends(own).max()), dtype, rows[members])


class _Found:
    """Gathers the uses of each name at each address."""

    def __init__(self, namer: Namer, declared: list[Buffer]) -> None:
        self._namer, self._declared = namer, declared
        self._uses: dict[tuple[str, int, int], list[_Use]] = defaultdict(list)
        self._starts: dict[tuple[str, int, str], set[int]] = defaultdict(set)
        """By variable, memory and function."""

    def add(self, name: str, address: int, use: _Use) -> None:
        self._uses[name, use.space, address].append(use)
        self._starts[name, use.space, use.frame.function].add(address)

    def add_part(self, use: _Use) -> bool:
        """For an argument such as `x[64]`. Returns whether a declaration or another use shows where `x` starts."""
        variable, source = use.argument.variable, self._namer.text_above(use.frame.file, use.frame.line)
        if not variable:
            return False
        holders = [
            item for item in self._declared if item.space == use.space and item.address <= use.address < item.end
        ]
        starts = [
            item.address
            for item in holders
            if variable == item.name or spelling.is_taken_from(source, variable, item.name.partition("#")[0])
        ]
        lowest = max((item.address for item in holders if item.is_allocation), default=0)
        starts += [at for at in self._starts[variable, use.space, use.frame.function] if lowest <= at <= use.address]
        if starts:
            self.add(variable, max(starts), use)
        return bool(starts or not use.argument.text)

    def finish(self) -> list[Buffer]:
        buffers: dict[tuple[str, int, int], Buffer] = {}
        for item in self._declared:
            _merge(buffers, item)
        for (name, space, address), uses in self._uses.items():
            first = min(uses, key=lambda use: int(use.rows[0])).frame
            dtypes = sorted((use.dtype for use in uses if use.dtype), key=lambda name: not BY_NAME[name].is_float)
            rows, size_bytes = np.concatenate([use.rows for use in uses]), max(use.end for use in uses) - address
            if (name, space, address) in buffers:  # An overrun does not make it larger than it was declared.
                size_bytes = 0
            _merge(buffers, Buffer(name, space, address, size_bytes, "".join(dtypes[:1]), *first[:2], False, rows))
        for item in buffers.values():
            item.rows = np.unique(item.rows)
            item.dtype = spelling.declared_type(self._namer.text_above(item.file, item.line), item.name) or item.dtype
        typed = {(item.space, item.address): item.dtype for item in buffers.values() if item.dtype}
        for item in buffers.values():
            if not item.is_allocation:  # Copies have no element type.
                item.dtype = item.dtype or typed.get((item.space, item.address), "")
        return sorted(buffers.values(), key=lambda item: (item.space, item.address, not item.is_allocation))


def _merge(buffers: dict[tuple[str, int, int], Buffer], new: Buffer) -> None:
    known = buffers.setdefault((new.name, new.space, new.address), new)
    if known is not new:
        known.size_bytes, known.dtype = max(known.size_bytes, new.size_bytes), known.dtype or new.dtype
        known.rows = np.concatenate([known.rows, new.rows])


def _is_declaration(op: Op) -> bool:
    return op.present - {"count"} == {"space", "start", "size_bytes"}


def _grouped(uses: list[_Use]) -> dict[tuple[str, Frame], list[_Use]]:
    groups = defaultdict(list)
    for use in uses:
        groups[use.argument.text, use.frame].append(use)
    return groups


def _split(items: Array, *keys: Array) -> list[Array]:
    """The items for which all keys agree, each group in its old order."""
    if not len(items):
        return []
    order = np.lexsort(keys)
    changes = np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])
    return np.split(items[order], np.flatnonzero(changes) + 1)


def best_name(buffers: list[Buffer], space: int, start: int, end: int, row: int, line: str) -> Buffer | None:
    """Of those that hold `start`: one that the row's own line names, or else the one that was last used before it."""
    words = set(re.findall(r"\w+", line))

    def rank(buffer: Buffer) -> tuple[bool, bool, bool, int, bool]:
        before = int(np.searchsorted(buffer.rows, row, side="right"))
        last_use = int(buffer.rows[before - 1]) if before else -int(buffer.rows[0])
        is_named = words.issuperset(re.findall(r"[A-Za-z_]\w*", buffer.name))
        return last_use == row, is_named, end <= buffer.end, last_use, not buffer.is_allocation

    return max(
        (item for item in buffers if item.space == space and item.address <= start < item.end), key=rank, default=None
    )
