"""The lines of the user's own Python that are running now."""

import os
import sys
import sysconfig
from functools import cache
from pathlib import PurePath
from types import FrameType

from davsim.base.plugins import PACKAGE

Line = tuple[str, int]

_MOST_LINES = 3
_INSTALLED = {"site-packages", "dist-packages", "simpler_setup"}
_LIBRARIES = (
    f"{sysconfig.get_path('stdlib')}{os.sep}",
    f"{PACKAGE}{os.sep}",
    f"{sysconfig.get_path('scripts')}{os.sep}",
)


@cache
def is_users(file: str) -> bool:
    return not file.startswith(("<frozen", *_LIBRARIES)) and _INSTALLED.isdisjoint(PurePath(file).parts)


def running_lines() -> tuple[Line, ...]:
    """The innermost first. Installed packages are passed over."""
    lines: list[Line] = []
    frame: FrameType | None = sys._getframe(1)
    while frame and len(lines) < _MOST_LINES:
        if is_users(file := frame.f_code.co_filename):
            lines.append((file, frame.f_lineno))
        frame = frame.f_back
    return tuple(lines)
