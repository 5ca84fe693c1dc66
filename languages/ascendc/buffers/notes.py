"""Reads the notes that our Ascend C headers leave in a recording: its buffers and views, and their names."""

import re
from typing import NamedTuple

from davsim.base.arrays import Array
from davsim.isa.model.columns import operand_column, rows_of
from davsim.languages.ascendc.calls import api_name
from davsim.traces.names.spelling import call_arguments
from davsim.traces.recording import Recording

_LOOKAHEAD = 8


class Declared(NamedTuple):
    """Buffers of one size, end to end."""

    row: int
    space: int
    start: int
    size_bytes: int
    count: int  # type: ignore[assignment]

    @property
    def end(self) -> int:
        return self.start + self.size_bytes * self.count


class Views(NamedTuple):
    rows: Array
    starts: Array
    ends: Array


class BufferNotes:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._declarations, self._views = self.rows("note_buffer"), self.rows("note_view")

    def rows(self, name: str) -> Array:
        return rows_of(self.recording, lambda op: op.name == name)

    def columns(self, rows: Array, *names: str) -> list[Array]:
        return [operand_column(self.recording, rows, name) for name in names]

    def _of_block(self, notes: Array, row: int) -> Array:
        rows = self.recording.rows
        for name in ("core", "block"):
            notes = notes[rows[name][notes] == rows[name][row]]
        return notes

    def views(self, row: int, space: int) -> Views:
        """The tensors that the row's block has given a size of their own in a memory, up to the row."""
        found = self._of_block(self._views[self._views <= row], row)
        spaces, starts, sizes = self.columns(found, "space", "start", "size_bytes")
        here = spaces == space
        return Views(found[here], starts[here], (starts + sizes)[here])

    def declared(self, row: int, space: int, *, later: bool = False) -> list[Declared]:
        """The buffers that the row's block has declared in a memory, up to the row unless `later`."""
        found = self._of_block(self._declarations, row)
        found = found if later else found[found <= row]
        columns = [column.tolist() for column in self.columns(found, "space", "start", "size_bytes", "count")]
        return [item for item in map(Declared, found.tolist(), *columns) if item.space == space]

    def owner(self, row: int, space: int, address: int) -> Declared | None:
        """The buffer most recently declared at an address."""
        return next((item for item in reversed(self.declared(row, space)) if item.start <= address < item.end), None)

    def api(self, row: int) -> str:
        return api_name(self.recording.sites[self.recording.rows["site"][row]])

    def argument(self, row: int, index: int) -> str | None:
        """As the user wrote it."""
        place = self.recording.locate(row)[0]
        text = "\n".join(self.recording.source_line(place.file, place.line + i) for i in range(_LOOKAHEAD))
        arguments = call_arguments(text, self.api(row))
        return arguments[index] if 0 <= index < len(arguments) else None

    def name(self, buffer: Declared | None, otherwise: str) -> str:
        if buffer is None:
            return otherwise
        if self.api(buffer.row) == "InitBuffer":
            return self.argument(buffer.row, 0) or otherwise
        assigned = re.search(r"(\w+)\s*=[^=]", self.recording.locate(buffer.row)[0].text)
        return assigned[1] if assigned else otherwise
