"""Results on stdout, progress and errors on stderr, and the exit status. All text is printed as it is."""

import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, NoReturn, TextIO

import typer

from davsim.base.documents import json_text
from davsim.base.files import PathLike, write_atomically
from davsim.base.progress import listening

JSON_VERSION = 1
_QUIET_SECONDS = 1.0
"""Work that takes less shows no progress."""
_LOG_SECONDS = (3.0, 30.0)
"""Between the lines of a log: when the activity has changed, and when it has not."""
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Status(IntEnum):
    PASSED = 0
    KERNEL_AT_FAULT = 1
    COULD_NOT_RUN = 2
    INTERRUPTED = 130


class _Progress:
    """The latest activity: one line that is redrawn on a terminal, and an occasional new line in a log."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._activity = self._shown = ""
        self._started = self._busy_since = self._shown_at = 0.0
        self._drawn = False

    def start(self) -> None:
        self._started, self._shown_at, self._shown = time.monotonic(), float("-inf"), ""

    def hear(self, activity: str) -> None:
        if not self._activity:
            self._busy_since = time.monotonic()
        self._activity = activity

    def show(self) -> None:
        with self._lock:
            now, activity = time.monotonic(), self._activity
            if not activity or now - self._busy_since < _QUIET_SECONDS:
                return
            line = _printable(f"[{now - self._started:3.0f} s] {activity}")
            if sys.stderr.isatty():
                # With wrapping off, a long line cannot spill into a second one that `\r` would not reach.
                width = shutil.get_terminal_size().columns
                print(f"\r\x1b[?7l{line[: width - 1]}\x1b[?7h\x1b[K", end="", file=sys.stderr, flush=True)
                self._drawn = True
            elif now - self._shown_at >= _LOG_SECONDS[activity == self._shown]:
                print(line, file=sys.stderr, flush=True)
                self._shown, self._shown_at = activity, now

    @contextmanager
    def cleared(self) -> Iterator[None]:
        with self._lock:
            if self._drawn:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._activity, self._drawn = "", False
            yield


_progress = _Progress()


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows what `isa.progress.announce` is told, until the next thing is printed. An empty activity hides it."""
    done = threading.Event()

    def keep_showing() -> None:
        while not done.wait(0.25):
            _progress.show()

    _progress.start()
    thread = threading.Thread(target=keep_showing, daemon=True)
    thread.start()
    try:
        with listening(_progress.hear):
            yield
    finally:
        done.set()
        thread.join()
        with _progress.cleared():
            pass


def _printable(text: str) -> str:
    """Source lines and file names must not be able to steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def _print(text: object, stream: TextIO) -> None:
    with _progress.cleared():
        print(_printable(str(text)), file=stream, flush=True)


def say(text: object = "") -> None:
    _print(text, sys.stdout)


def complain(text: object) -> None:
    _print(f"davsim: {text}", sys.stderr)


def write_json(path: PathLike | None, content: Mapping[str, Any]) -> None:
    """Writes what `--json` asks for, if it was given, with the format's version."""
    if path is not None:
        write_atomically(path, json_text({"version": JSON_VERSION, **content}))


def finish(ok: bool) -> NoReturn:
    raise typer.Exit(Status.PASSED if ok else Status.KERNEL_AT_FAULT)
