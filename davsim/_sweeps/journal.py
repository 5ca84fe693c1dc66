"""Results on disk, one line each, written as they arrive. A line that a kill cut short is passed over.

A result holds while what it read is unchanged. Results of one sweep read much the same, so a line has its `run`, the
`reads` that earlier lines of that run lack, and how many there are in all, which shows if a line has been lost.
"""

import json
import os
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

from davsim._cases.results.outcome import Outcome
from davsim._sweeps.reads import state_of
from davsim.base.errors import FileError
from davsim.base.files import read_bytes, write_atomically

FORMAT = "davsim-sweep"
VERSION = 1


class Journal:
    def __init__(self, path: Path, ours: bool) -> None:
        """A file that is `ours` lies in the cache, and is started afresh if damaged. Any other is left as it is."""
        self.path = path
        self.outcomes: dict[str, Outcome] = {}
        """Those that still hold."""
        self._run = uuid.uuid4().hex[:12]
        self._reads: set[tuple[str, str]] = set()
        content = read_bytes(path) if path.exists() else b""
        first, *lines = content.split(b"\n")
        header = {"format": FORMAT, "version": VERSION}
        found = _parsed(first)
        if found != header:
            if not ours and found.get("format") == FORMAT:
                raise FileError(f"{path}: results of version {found.get('version')!r} are not known; upgrade davsim")
            if not ours and content:
                raise FileError(f"{path}: it exists and does not hold the results of a sweep; name another file")
            write_atomically(path, json.dumps(header) + "\n")
            return
        state_now = cache(state_of)
        unchanged: Counter[str] = Counter()
        for entry in map(_parsed, lines):
            with suppress(KeyError, TypeError, AttributeError):
                run = entry.get("run", "")
                unchanged[run] += sum(state_now(name) == state for name, state in entry.get("reads", {}).items())
                if unchanged[run] == entry.get("read_count", 0):
                    self.outcomes[entry["key"]] = Outcome(**entry["outcome"])

    def add(self, key: str, name: str, outcome: Outcome) -> None:
        fresh = dict(sorted(outcome.reads.items() - self._reads))
        self._reads.update(fresh.items())
        entry = {"name": name, "key": key, "outcome": asdict(replace(outcome, reads={}))}
        line = json.dumps(entry | {"run": self._run, "reads": fresh, "read_count": len(self._reads)}).encode() + b"\n"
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
