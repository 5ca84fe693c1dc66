"""The operands of one visit to a line, before and after it."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.isa.model.footprints import bytes_of, ends
from davsim.isa.model.records import GLOBAL_SPACE, Kind
from davsim.isa.numerics.dtypes import BY_NAME, short_name
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.debug.playback import Playback
from davsim.sim.debug.tensors import BYTES, Masked, Tensor, as_text, element_type, global_tensors
from davsim.sim.debug.visits import Line, Visits, check_block, core_named
from davsim.traces.around import row_text
from davsim.traces.coverage import are_written
from davsim.traces.recording import Recording

_SHOWN_ELEMENTS = 10
_SHOWN_INSTRUCTIONS = 4
_MOST_BYTES = 1 << 28
"""Of the span of one operand. Only an instruction that was refused has a larger one."""


@dataclass(frozen=True)
class Watched:
    """One visit of a core to a line. `str()` is what `--watch` prints.

    `before` and `after` hold the elements that the line touches of each tensor, by the tensor's name, as masked arrays.
    An element is masked if it was never written, or was computed from one that was not.
    """

    before: dict[str, Masked]
    after: dict[str, Masked]
    indices: dict[str, Array]
    """Where those elements lie in each tensor, as flat indices."""
    core: str
    block: int
    hit: int
    hits: int
    """How often the line is reached on this core, or in this block if that was chosen."""
    _heading: str = field(repr=False)
    _written: frozenset[str] = field(repr=False)

    def __str__(self) -> str:
        lines = [self._heading]
        for name, before in self.before.items():
            at, after = self.indices[name], self.after[name]
            span = f"{name}[{at[0]}]" if len(at) == 1 else f"{name}[{at[0]}:{at[-1] + 1}]"
            part = "" if len(at) == at[-1] + 1 - at[0] else f", {len(at):,} of those elements"
            lines.append(
                f"  {span}  {short_name(before.dtype)}, {'written' if name in self._written else 'read'}{part}"
            )
            lines.append(f"    before  {as_text(before, _SHOWN_ELEMENTS)}")
            lines.append(f"    after   {as_text(after, _SHOWN_ELEMENTS) if name in self._written else 'the same'}")
        return "\n".join(lines)


class Choice(NamedTuple):
    """Which visit to which line."""

    place: str
    core: str | None = None
    block: int | None = None
    hit: int = 1


def watch(kept: KeptLaunch, choice: Choice) -> Watched:
    recording = kept.execution.recording
    visits = Visits(recording)
    line = visits.line_named(choice.place, recording.sites[0].frames[0].file)
    spans = visits.of_line(line)
    chosen = _on_one_core(recording, spans.first, line, choice)
    if not 0 < abs(choice.hit) <= len(chosen):
        nearest = len(chosen) if choice.hit > 0 else 1
        where = recording.machine.cores[recording.rows["core"][spans.first[chosen[0]]]]
        raise ArgumentError(f"{line} has no hit {choice.hit} on {where}; the nearest is hit {nearest} of {len(chosen)}")
    hit = choice.hit if choice.hit > 0 else len(chosen) + 1 + choice.hit
    first, last = (int(rows[chosen[hit - 1]]) for rows in spans)
    with closing(Playback(kept)) as playback:
        return watch_rows(playback, global_tensors(kept), line, _between(visits, first, last), (hit, len(chosen)))


def _between(visits: Visits, first: int, last: int) -> Array:
    rows = visits.rows_beside(first)
    return np.asarray(rows[(first <= rows) & (rows <= last)])


def _on_one_core(recording: Recording, firsts: Array, line: Line, choice: Choice) -> Array:
    """Indices into `firsts`. By default the core is that of the lowest block."""
    cores, blocks = recording.rows["core"][firsts], recording.rows["block"][firsts]
    chosen = np.lexsort((cores, blocks))
    try:
        if choice.core is not None:
            chosen = chosen[cores[chosen] == core_named(recording, choice.core, np.unique(cores).tolist())]
        if choice.block is not None:
            check_block(choice.block, blocks[chosen])
            chosen = chosen[blocks[chosen] == choice.block]
    except ArgumentError as error:
        raise ArgumentError(f"{line}: {error}") from None
    return np.sort(chosen[cores[chosen] == cores[chosen[0]]])


@dataclass
class _Operand:
    tensor: Tensor
    rows: list[int] = field(default_factory=list)
    accesses: list[Array] = field(default_factory=list)
    is_written: bool = False

    def indices(self) -> Array:
        accesses = np.unique(np.concatenate(self.accesses))
        return np.unique((bytes_of(accesses) - self.tensor.address) // self.tensor.dtype.itemsize)


def watch_rows(playback: Playback, arrays: list[Tensor], line: Line, rows: Array, hit: tuple[int, int]) -> Watched:
    """`rows` are those of one visit. `hit` is its number, and how many there are."""
    recording, first = playback.recording, int(rows[0])
    work = rows[recording.rows["kind"][rows] == Kind.WORK]
    operands = _operands(recording, arrays, work)
    indices = {name: operand.indices() for name, operand in operands.items()}
    ran = rows[playback.positions[rows] < len(playback.order)]
    # Each operand is read next to the instructions that touch it, since those of one line may run far apart.
    moments = []
    for name, operand in operands.items():
        positions = playback.positions[operand.rows]
        moments += [(int(positions.min()), 0, name), (min(int(positions.max()) + 1, len(playback.order)), 1, name)]
    sides: list[dict[str, Masked]] = [{}, {}]
    for moment, side, name in sorted(moments):
        sides[side][name] = operands[name].tensor.read(playback, moment, first, indices[name])
    core, block = str(recording.machine.cores[recording.rows["core"][first]]), int(recording.rows["block"][first])
    heading = [f"watch {line} on {core}, block {block}, hit {hit[0]} of {hit[1]}"]
    heading.append(f"  {recording.source_line(*line).strip()}")
    shown = work if len(work) else rows[recording.rows["kind"][rows] != Kind.NOTE]
    for row in shown[:_SHOWN_INSTRUCTIONS].tolist():
        heading.append(
            f"  > {row_text(recording, row)}{_scalars(recording, row)}{'' if row in ran else ' (never ran)'}"
        )
    if len(shown) > _SHOWN_INSTRUCTIONS:
        heading.append(f"  > and {len(shown) - _SHOWN_INSTRUCTIONS:,} more instructions")
    before, after = ({name: side[name] for name in operands} for side in sides)
    written = frozenset(name for name, operand in operands.items() if operand.is_written)
    return Watched(before, after, indices, core, block, *hit, "\n".join(heading), written)


def _scalars(recording: Recording, row: int) -> str:
    infos = [info for info in recording.ops[recording.rows["op"][row]].operands if info.role == "scalar"]
    words = np.array([[recording.operand(row, info.name)] for info in infos], np.int64)
    return "".join(f", {word.view(element_type(info.dtype))[0]!s}" for info, word in zip(infos, words, strict=True))


def _operands(recording: Recording, arrays: list[Tensor], rows: Array) -> dict[str, _Operand]:
    """By name. A second tensor of one name, as in a function that is called twice, has its address in its name."""
    found: dict[str, _Operand] = {}
    for row in rows.tolist():
        footprint = recording.footprint(row)
        for operand in dict.fromkeys(footprint["operand"].tolist()):
            own = footprint[footprint["operand"] == operand]
            if ends(own).max() - own["address"].min() > _MOST_BYTES:
                continue
            tensor = _tensor_of(recording, arrays, row, own)
            name = tensor.name
            if name in found and found[name].tensor.address != tensor.address:
                name = f"{name}@{tensor.address:#x}"
            entry = found.setdefault(name, _Operand(tensor))
            entry.rows.append(row)
            entry.accesses.append(own)
            entry.is_written |= bool(are_written(recording, own, np.full(len(own), row)).any())
    return found


def _tensor_of(recording: Recording, arrays: list[Tensor], row: int, accesses: Array) -> Tensor:
    """The one that holds the accesses of one operand, in the type that says most about them."""
    space, start, end = int(accesses["space"][0]), int(accesses["address"].min()), int(ends(accesses).max())
    tensor = Tensor(recording.machine.memories[space].name, space, 0, BYTES, ())
    region = recording.region_near(start) if space == GLOBAL_SPACE else None
    if region:
        tensor = next(array for array in arrays if array.address == region.address)
    elif space != GLOBAL_SPACE and (buffer := recording.buffer_holding(space, start, end, row)):
        tensor = Tensor(buffer.name, space, buffer.address, element_type(buffer.dtype), ())
    used_as = BY_NAME[recording.ops[recording.rows["op"][row]].operands[accesses["operand"][0]].dtype or "void"]
    # Moves and bitwise instructions take any data as integers.
    if used_as.is_float or (tensor.dtype == BYTES and used_as.kind != "v"):
        tensor = replace(tensor, dtype=used_as.storage)
    if (start - tensor.address) % tensor.dtype.itemsize:
        tensor = replace(tensor, dtype=BYTES)
    if not tensor.address and tensor.name == recording.machine.memories[space].name and tensor.dtype != BYTES:
        tensor = replace(tensor, name=f"{tensor.name}@{start:#x}", address=start)
    return tensor
