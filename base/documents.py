"""JSON and TOML files in, Python values out. A file that is malformed, ambiguous or too large raises FileError."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from davsim.base.errors import FileError
from davsim.base.files import PathLike, read_text


class ReadingLimits(NamedTuple):
    file_bytes: int = 8 << 30
    nesting: int = 64


_limits: ContextVar[ReadingLimits] = ContextVar("reading limits")


def reading_limits() -> ReadingLimits:
    return _limits.get(ReadingLimits())


@contextmanager
def reading_within(limits: ReadingLimits) -> Iterator[None]:
    token = _limits.set(limits)
    try:
        yield
    finally:
        _limits.reset(token)


def check_size(origin: object, size_bytes: int) -> None:
    most = reading_limits().file_bytes
    if size_bytes > most:
        raise FileError(f"{origin}: {size_bytes:,} bytes is past the limit of {most:,}; raise the limit `file_bytes`")


def checked_file(path: PathLike) -> Path:
    """`path`, once it is known to exist and to be within the size limit."""
    file = Path(path)
    try:
        check_size(path, file.stat().st_size)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    except ValueError:
        raise FileError(f"{str(path)!r} is not a file name") from None
    if file.is_dir() or file.is_char_device():
        raise FileError(f"{path}: not a file")
    return file


def read_json(path: PathLike) -> Any:
    return parse_json(read_text(checked_file(path)), path)


def parse_json(text: str, origin: object) -> Any:
    return _parse(lambda: json.loads(text, object_pairs_hook=_without_repeats), "JSON", origin, text)


def json_text(document: Any, *, sort_keys: bool = False) -> str:
    """For people to read. The bytes of a file name that is not UTF-8 are escaped, so that the text is valid."""
    text = json.dumps(document, indent=2, ensure_ascii=False, sort_keys=sort_keys)
    return text.encode(errors="backslashreplace").decode() + "\n"


def read_toml(path: PathLike) -> dict[str, Any]:
    text = read_text(checked_file(path))
    document: dict[str, Any] = _parse(lambda: tomllib.loads(text), "TOML", path, text)
    return document


def check_version(version: object, known: int, origin: object, what: str) -> None:
    if str(version) not in (f"{known}", f"{known}.0"):
        raise FileError(f"{origin}: {what} version {version!r} is not known; upgrade davsim")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table and repr(table[key]) != repr(value):
            raise ValueError(f"the key {key!r} is given twice, with different values")
        table[key] = value
    return table


def _excerpt(text: str, message: str) -> str:
    """The text at the place that a parser's message names, quoted so that invisible characters show."""
    place = re.search(r"line (\d+),? column (\d+)", message)
    if place is None or not text.strip():
        return "" if text.strip() else " (it is empty)"
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2])
    return f" in {line[max(column - 30, 0) : column + 30]!r}" if line.strip() else ""


def _parse(parse: Callable[[], Any], language: str, origin: object, text: str) -> Any:
    most = reading_limits().nesting
    too_deep = FileError(f"{origin}: nested more than {most} deep; raise the limit `nesting`")
    try:
        document = parse()
    except ValueError as error:
        raise FileError(f"{origin}: not valid {language}: {error}{_excerpt(text, str(error))}") from None
    except RecursionError:
        raise too_deep from None
    level = [document]
    for _ in range(most + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return document
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise too_deep
