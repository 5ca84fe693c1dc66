"""Results on disk, one line each, written as they arrive. A line that a kill cut short is passed over."""

import json
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from davsim._api.cases.outcome import Outcome
from davsim.isa.errors import FileError
from davsim.isa.files import read_bytes, write_atomically

FORMAT = "davsim-sweep"
VERSION = 1


class Journal:
    def __init__(self, path: Path, ours: bool) -> None:
        """A file that is `ours` lies in the cache, and is started afresh if damaged. Any other is left as it is."""
        self.path = path
        self.outcomes: dict[str, Outcome] = {}
        first, *lines = (read_bytes(path) if path.exists() else b"").split(b"\n")
        header = {"format": FORMAT, "version": VERSION}
        found = _parsed(first)
        if found != header:
            if not ours and found.get("format") == FORMAT:
                raise FileError(f"{path}: results of version {found.get('version')!r} are not known; upgrade davsim")
            if not ours and (first or lines):
                raise FileError(f"{path}: it exists and does not hold the results of a sweep; name another file")
            write_atomically(path, json.dumps(header) + "\n")
            return
        for entry in map(_parsed, lines):
            with suppress(KeyError, TypeError):
                self.outcomes[entry["key"]] = Outcome(**entry["outcome"])

    def add(self, key: str, name: str, outcome: Outcome) -> None:
        line = json.dumps({"name": name, "key": key, "outcome": asdict(outcome)}).encode() + b"\n"
        try:
            with self.path.open("a+b", buffering=0) as file:
                size = file.tell()
                if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                    line = b"\n" + line
                try:
                    while line:
                        line = line[file.write(line) :]
                    os.fsync(file.fileno())
                except OSError:
                    file.truncate(size)
                    raise
        except OSError as error:
            raise FileError(f"{self.path}: cannot store a result: {error.strerror}; run again to resume") from None


def _parsed(line: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(entry := json.loads(line), dict):
            return entry
    return {}
