"""Standard streams that outlive a closed pipe or a full disk, so that a command still writes its files."""

import io
import os
import sys
from typing import Any


class _Forgiving(io.FileIO):
    """Keeps the first failure, and drops all that is written after it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return len(data)


def guard_streams() -> None:
    """For the whole process, since kernels, goldens and the help print too."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # It is closed, and the next file to be opened would take its number.
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, "r" if name == "stdin" else "w", closefd=False))
    for name in ("stdout", "stderr"):
        plain = getattr(sys, name)
        buffer = io.BufferedWriter(_Forgiving(plain.fileno(), "w", closefd=False))
        setattr(sys, name, io.TextIOWrapper(buffer, plain.encoding, line_buffering=True))


def stdout_failure() -> OSError | None:
    """Why some of what was printed is lost, if any is."""
    sys.stdout.flush()
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return raw.failure if isinstance(raw, _Forgiving) else None
