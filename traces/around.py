"""The instructions near a finding, in program order, with one column for each pipe."""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import ends
from davsim.isa.model.records import AUTOMATIC, Kind
from davsim.traces.coverage import are_written
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

_CONTEXT_ROWS = 6
_COLUMN = 7
_MOST_CORES = 4


def around(recording: Recording, finding: Finding) -> str:
    """The finding's own instructions are marked `>`."""
    marked = np.array(finding._rows, np.int64)
    cores = recording.rows["core"]
    if not len(marked):
        return "this finding names no instruction"
    involved = list(dict.fromkeys(cores[marked].tolist()))
    parts = [_core(recording, core, marked[cores[marked] == core]) for core in involved[:_MOST_CORES]]
    more = [f"... and {len(involved) - _MOST_CORES} more cores"] if len(involved) > _MOST_CORES else []
    return "\n\n".join(parts + more)


def _core(recording: Recording, core: int, marked: Array) -> str:
    rows, machine = recording.rows, recording.machine
    program = np.flatnonzero((rows["core"] == core) & (rows["kind"] != Kind.NOTE))
    near = np.add.outer(np.searchsorted(program, marked), np.arange(-_CONTEXT_ROWS, _CONTEXT_ROWS + 1))
    shown = np.unique(near[(near >= 0) & (near < len(program))])
    pipes = np.unique(rows["pipe"][program[shown]]).tolist()
    places = [_place(recording, row) for row in program[shown]]
    width = max(map(len, places), default=0)
    ran = np.isin(program[shown], recording.order)
    lines = [str(machine.cores[core]), f"  {'':<{width}}  " + "".join(f"{machine.pipes[p]:<{_COLUMN}}" for p in pipes)]
    for i, row in enumerate(program[shown].tolist()):
        if i and shown[i] > shown[i - 1] + 1:
            lines.append(f"  ... {shown[i] - shown[i - 1] - 1:,} more")
        guides = f"{'|':<{_COLUMN}}" * pipes.index(rows["pipe"][row])
        remarks = " (automatic)" if rows["marks"][row] & AUTOMATIC else ""
        if not ran[i]:
            remarks += " (never ran)"
        lines.append(
            f"{'>' if row in marked else ' '} {places[i]:<{width}}  {guides}{row_text(recording, row)}{remarks}"
        )
    return "\n".join(line.rstrip() for line in lines)


def _place(recording: Recording, row: int) -> str:
    return next((f"{place.file.rpartition('/')[2]}:{place.line}" for place in recording.locate(row)), "")


def row_text(recording: Recording, row: int) -> str:
    """Such as `vadd z[0:64] <- x[0:64], y[0:64]`."""
    kind = recording.rows["kind"][row]
    name = recording.ops[recording.rows["op"][row]].name
    if kind in (Kind.SIGNAL, Kind.WAIT):
        return f"{'set' if kind == Kind.SIGNAL else 'wait for'} {recording.machine.ordering.flag_name(recording, row)}"
    if kind == Kind.FENCE:
        return f"{name} on all pipes"
    footprint = recording.footprint(row)
    written: list[str] = []
    read: list[str] = []
    for operand in dict.fromkeys(footprint["operand"].tolist()):
        own = footprint[footprint["operand"] == operand]
        span = recording.name_bytes(int(own["space"][0]), int(own["address"].min()), int(ends(own).max()), row)
        spans = written if are_written(recording, own, np.full(len(own), row))[0] else read
        if span not in spans:
            spans.append(span)
    text: str = name
    if written:
        text += f" {', '.join(written)}"
    if read:
        text += f" <- {', '.join(read)}"
    return text
