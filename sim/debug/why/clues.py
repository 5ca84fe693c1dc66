"""Signs that a line is at fault, from the chain of a wrong element and that of a right one. None is proof."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import bytes_of
from davsim.isa.model.records import GLOBAL_SPACE, READ, WRITE, Kind
from davsim.sim.debug.why.arrays import Named
from davsim.sim.debug.why.chain import Chain, Source, Step
from davsim.sim.debug.why.launch import Launch, SourceLine, place
from davsim.sim.debug.why.text import name_keys
from davsim.sim.debug.why.touches import LOCAL, first_key
from davsim.sim.precision.replays import Output
from davsim.sim.precision.writers import readers_of

_MOST_TOUCHES = 64
"""Rows that one search of a buffer's past or future looks at."""
_FEW_LINES = 2


class Weight(IntEnum):
    """How seldom a right kernel shows the sign."""

    ON_THE_WAY = 0
    COMMON = 1
    ODD = 2
    RARE = 3


@dataclass(frozen=True, eq=False)
class Clue:
    weight: Weight
    launch: Launch
    line: SourceLine
    reason: str


def _at(step: Step, weight: Weight, reason: str) -> Clue:
    return Clue(weight, step.launch, step.line, reason)


def _ends(chain: Chain) -> list[Step]:
    """The first and the last step of each instruction in the source, the earliest first."""
    by_site: dict[object, list[Step]] = {}
    for step in chain.steps:
        by_site.setdefault((step.launch, step.launch.sites[step.position]), []).append(step)
    chosen = {step for steps in by_site.values() for step in (steps[0], steps[-1])}
    return [step for step in reversed(chain.steps) if step in chosen]


def _feeds(chain: Chain) -> dict[object, set[SourceLine]]:
    """For each operand of each instruction in the source, the lines that made it."""
    found: dict[object, set[SourceLine]] = {}
    for step in chain.steps:
        for source in step.sources:
            found.setdefault(_operand(step, source), set()).update(maker.line for maker in source.makers)
    return found


def _operand(step: Step, source: Source) -> object:
    return step.line, step.launch.form(step.position).instruction.name, source.operand


def partings(wrong: Chain, right: Chain) -> Iterator[Clue]:
    """Where an operand comes from one line for the wrong element, and from another for the right one."""
    usual, actual = _feeds(right), _feeds(wrong)
    for step in _ends(wrong):
        for source in step.sources:
            expected = usual.get(_operand(step, source), set())
            for maker in source.makers:
                others = sorted(expected - {maker.line})
                if others and maker.line not in expected and maker.launch is step.launch:
                    yield from _parting(wrong, right, step, source, maker, others[0])
                    break
            else:
                for line in sorted(expected - actual[_operand(step, source)]):
                    yield Clue(
                        Weight.COMMON,
                        step.launch,
                        line,
                        f"feeds {place(step.line)} for {right.name}, and not for {wrong.name}",
                    )


def _parting(
    wrong: Chain, right: Chain, reader: Step, source: Source, maker: Step, usual: SourceLine
) -> Iterator[Clue]:
    launch = reader.launch
    keys = np.intersect1d(source.keys, maker.made)
    name, block = name_keys(launch, keys, (), reader.position), launch.block_of(reader.position)
    between = block[(block > maker.position) & (block < reader.position)]
    sites = [site for site in np.unique(launch.sites[between]) if launch.line_of_site(site) == usual]
    if sites:
        reason = (
            f"does not write {name}, which {place(reader.line)} then reads for {wrong.name}; it does for {right.name}"
        )
        yield Clue(Weight.RARE, launch, usual, reason)
        yield from _register_setter(launch, int(between[np.isin(launch.sites[between], sites)][-1]))
    elif usual in _earlier_writers(launch, keys, maker.position):
        reason = (
            f"overwrites {name}, which {place(reader.line)} still needs for {wrong.name}; "
            f"for {right.name} it holds what {place(usual)} wrote"
        )
        yield _at(maker, Weight.RARE, reason)
    reason = (
        f"the chains part here: {source.operand} is from {place(maker.line)} for {wrong.name}, "
        f"and from {place(usual)} for {right.name}"
    )
    yield _at(reader, Weight.ODD, reason)


def _register_setter(launch: Launch, position: int) -> Iterator[Clue]:
    """The last line before a row to give a register, such as a mask, a value that the row holds of it."""
    recording, number = launch.recording, int(launch.work[position])
    registers = [info.name for info in launch.form(position).op.operands if info.role == "register"]
    held = {recording.operand(number, name): name for name in registers}
    rows = recording.rows[:number]
    for row in np.flatnonzero((rows["kind"] == Kind.STATE) & (rows["core"] == launch.row(position)["core"]))[::-1][
        :_MOST_TOUCHES
    ]:
        given = [
            recording.operand(row, info.name)
            for info in recording.ops[rows["op"][row]].operands
            if info.role == "field"
        ]
        if names := [held[value] for value in given if value and value in held]:
            line = launch.line_of_site(rows["site"][row])
            yield Clue(Weight.ODD, launch, line, f"sets the register {names[0]} for {place(launch.line(position))}")
            return


def _earlier_writers(launch: Launch, keys: Array, position: int) -> Iterator[SourceLine]:
    for _ in range(_MOST_TOUCHES):
        position = launch.last_touch(keys, WRITE, position)
        if position < 0:
            return
        yield launch.line(position)


def overwrites(wrong: Chain, right: Chain | None, arrays: Sequence[Named]) -> Iterator[Clue]:
    """Steps whose results took the place of data that nothing had read yet."""
    harmless = {(step.line, step.launch.line(lost)) for step, lost in _losses(right)} if right else set()
    for step, lost in _losses(wrong):
        launch = step.launch
        if (step.line, launch.line(lost)) not in harmless:
            name = name_keys(launch, step.made[launch.touched(lost, WRITE, step.made)], arrays, lost)
            earlier = "an earlier turn" if launch.line(lost) == step.line else place(launch.line(lost))
            yield _at(step, Weight.RARE, f"overwrites {name} before anything reads what {earlier} put there")


def _losses(chain: Chain) -> Iterator[tuple[Step, int]]:
    for step in _ends(chain):
        launch = step.launch
        if not len(step.made) or launch.touched(step.position, READ, step.made).any():
            continue
        lost = launch.last_touch(step.made, READ | WRITE, step.position)
        if lost < 0 or not launch.touched(lost, WRITE, step.made).any() or not len(launch.accesses(lost, READ)):
            continue  # To fill a buffer and then write some of it is common.
        if step.made[0] < LOCAL or (launch.line(lost) != step.line and not _fate(launch, lost)[1]):
            yield step, lost


def _fate(launch: Launch, position: int) -> tuple[Array, list[int]]:
    """The local bytes that a row writes and nothing reads, and the positions that read the others."""
    writes, row = launch.accesses(position, WRITE), launch.row(position)
    writes = writes[writes["operand"] == writes["operand"][0]]
    keys = bytes_of(writes) + first_key(row, writes["space"][0])
    unread, readers = [keys[:0]], list[int]()
    for _ in range(_MOST_TOUCHES if keys[0] >= LOCAL else 0):
        position = launch.first_touch(keys, READ | WRITE, position) if len(keys) else -1
        if position < 0:
            return np.sort(np.concatenate([*unread, keys])), readers
        read, written = launch.touched(position, READ, keys), launch.touched(position, WRITE, keys)
        readers += [position] if read.any() else []
        unread.append(keys[written & ~read])
        keys = keys[~read & ~written]
    return np.sort(np.concatenate(unread)), readers


def unused_results(launch: Launch, positions: Sequence[int]) -> Iterator[Clue]:
    """In the blocks of these positions, the lines whose first or last results before them are not all read."""
    ends: dict[SourceLine, list[int]] = {}
    for position in positions:
        block = launch.block_of(position)
        earlier = block[block <= position]
        for order in (earlier, earlier[::-1]):
            for found in order[np.unique(launch.sites[order], return_index=True)[1]].tolist():
                if len(launch.accesses(found, WRITE)):
                    ends.setdefault(launch.line(found), []).append(found)
    # A library call's earlier instructions may leave by-products, so the first is that of its last instruction.
    for found in sorted(ends.values(), key=min):
        last = max(found)
        for position in sorted({last, min(item for item in found if launch.sites[item] == launch.sites[last])}):
            yield from _unused(launch, position)


def _unused(launch: Launch, position: int) -> Iterator[Clue]:
    line, (unread, readers) = launch.line(position), _fate(launch, position)
    if readers and _loads_input(launch, position):  # Transfers move whole blocks, so the rest of one is padding.
        _, blocks, counts = np.unique(
            unread // launch.recording.machine.block_bytes, return_inverse=True, return_counts=True
        )
        unread = unread[counts[blocks] == launch.recording.machine.block_bytes]
    if not len(unread):
        return
    name, spoiler = name_keys(launch, unread, (), position), launch.first_touch(unread, WRITE, position)
    if spoiler >= 0 and launch.line(spoiler) != line and _loads_input(launch, position):
        weight = Weight.ODD if not readers or spoiler < readers[0] else Weight.COMMON
        yield Clue(
            weight,
            launch,
            launch.line(spoiler),
            f"overwrites {name} before anything reads what {place(line)} put there",
        )
    if readers:
        if (reader := launch.line(readers[0])) != line:
            yield Clue(Weight.COMMON, launch, reader, f"skips {name}, which {place(line)} wrote and nothing reads")
        yield Clue(Weight.COMMON, launch, line, f"writes {name}, which nothing reads")
    elif len(launch.accesses(position, READ)):
        yield Clue(Weight.ODD, launch, line, f"nothing reads what it writes to {name}")
        block = launch.block_of(position)
        for following in block[block > position][:1].tolist():
            if launch.line(following) != line:
                yield Clue(Weight.COMMON, launch, launch.line(following), f"comes next, and does not read {name}")


def _loads_input(launch: Launch, position: int) -> bool:
    return bool(np.any(launch.accesses(position, READ)["space"] == GLOBAL_SPACE))


def unread_inputs(launch: Launch, arrays: Sequence[Named]) -> Iterator[tuple[str, list[Clue]]]:
    """The elements, and the lines that read the others."""
    for array in arrays:
        address = launch.from_host(array.bytes_of(0)[:1])
        if not array.size or address[0] < 0 or launch.may_write(address)[0]:
            continue
        readers = readers_of(launch.replays, Output(array.name, int(address[0]), array.shape, array.dtype))
        if np.all(readers < 0):
            yield f"all of {array.name}", []
        elif len(unread := np.flatnonzero(readers < 0)):
            sites = np.unique(launch.recording.rows["site"][readers[readers >= 0]]).tolist()
            lines, name = dict.fromkeys(map(launch.line_of_site, sites)), array.spell(unread)
            yield name, [Clue(Weight.ODD, launch, line, f"reads {array.name}, but never {name}") for line in lines]


def displaced_inputs(wrong: Chain, right: Chain | None, arrays: Sequence[Named]) -> Iterator[Clue]:
    """An input of the output's shape usually gives each element its own counterpart, among others."""
    for array in arrays:
        taken = array.elements_at(wrong.given())
        if array.shape != wrong.array.shape or not len(taken) or wrong.element in taken:
            continue
        if right and right.element not in array.elements_at(right.given()):
            continue
        reason = f"gives {wrong.name} {array.spell(taken)}, and not {array.spell([wrong.element])}"
        for step in _ends(wrong):
            if any(array.holds(source.given).any() for source in step.sources):
                yield _at(step, Weight.RARE if right else Weight.ODD, reason)


def lines_never_run(launch: Launch) -> Iterator[Clue]:
    """Many of them mean paths for other shapes. One or two may be a step that a wrong condition skips."""
    coverage = launch.kept.execution.coverage
    missed = [
        (file, line) for file, lines in coverage.items() for line, reached in sorted(lines.items()) if not reached
    ]
    if len(missed) <= _FEW_LINES:
        for line in missed:
            yield Clue(Weight.ODD, launch, (line,), "no core runs this line")


def on_the_way(wrong: Chain) -> Iterator[Clue]:
    """With no other sign: lines that take a scalar, then other arithmetic, then copies, the latest first."""
    steps = [step for step in reversed(_ends(wrong)) if len(step.made)]
    for step in sorted(steps, key=lambda step: (step.scalar is None, not step.computes)):
        what = "computes with a scalar" if step.scalar else "computes" if step.computes else "moves data"
        yield _at(step, Weight.ON_THE_WAY, f"{what} on the way to {wrong.name}")
