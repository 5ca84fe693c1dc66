"""CSV files as profilers write them and as spreadsheets save them again."""

import csv
import io
import math
import re
import unicodedata
from dataclasses import dataclass

from davsim.base.documents import checked_file
from davsim.base.errors import FileError
from davsim.base.files import PathLike, read_text

_MISSING = ("", "na", "n/a")
_MOST_TITLE_LINES = 20


@dataclass(frozen=True)
class Line:
    place: str
    cells: dict[str, str]
    """By `column_key`."""
    decimal_comma: bool
    fault: str
    """Why its cells may be under the wrong columns. That matters only if a number is read from it."""

    def text(self, column: str) -> str:
        return self.cells.get(column_key(column), "")

    def number(self, column: str) -> float | None:
        """None where the file gives none."""
        if self.fault:
            raise FileError(f"{self.place}: {self.fault}")
        text = self.text(column)
        if text.lower() in _MISSING:
            return None
        if self.decimal_comma and re.fullmatch(r"\d+,\d+", text):
            text = text.replace(",", ".")
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not 0 <= value < 1e15:
            raise FileError(f"{self.place}: {column} is {text!r}; write it as a plain number such as 1234.5")
        return value


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name)).lower()


def read_table(path: PathLike, any_of: tuple[str, ...], what: str) -> list[Line]:
    """The lines under the first header that has one of the columns `any_of`."""
    lines = read_text(checked_file(path)).split("\n")
    wanted = set(map(column_key, any_of))
    for skipped, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for delimiter in ",;\t|":
            if wanted & {column_key(cell.strip(' "')) for cell in line.split(delimiter)}:
                try:
                    return _lines(path, "\n".join(lines[skipped:]), delimiter, skipped)
                except csv.Error as error:
                    raise FileError(f"{path}: not valid CSV: {error}") from None
    raise FileError(f"{path}: not {what}: it has no column {any_of[0]!r}")


def _lines(path: PathLike, text: str, delimiter: str, skipped: int) -> list[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    header, found = [column_key(cell) for cell in next(reader)], []
    while not header[-1]:
        header.pop()
    for name in header:
        if name and header.count(name) > 1:
            raise FileError(f"{path}: the column {name!r} appears twice")
    for row in reader:
        cells, place = [cell.strip() for cell in row], f"{path}:{skipped + reader.line_num}"
        if not any(cells) or list(map(column_key, cells[: len(header)])) == header:
            continue
        if header[0] == "blockid" and header[1:2] != ["subblockid"] and re.match(r"cube|vector", "".join(cells[1:2])):
            del cells[1]  # Some releases of the profiler leave this column out of the header.
        ragged = len(cells) < len(header) or any(cells[len(header) :])
        fault = f"{len(cells)} cells under a header of {len(header)}" if ragged else ""
        found.append(Line(place, dict(zip(header, cells, strict=False)), delimiter != ",", fault))
    return found
