"""Writes the table of the Ascend C API from our headers: `python -m davsim.languages.ascendc.api_table`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from davsim.languages.ascendc.includes import KERNEL_API

_ENTRY = re.compile(
    r"^///(?P<comment>.*(?:\n///.*)*)|^ASCENDC_(?:UNARY|BINARY|BITWISE|WITH_SCALAR)\((\w+), (\w+), (.*)\)$",
    re.MULTILINE,
)
_INTRODUCTION = """# The Ascend C API

What davsim's `kernel_operator.h` has for A2 and A3. Vector calls come in their count, mask and bit-mask forms.
[Ascend C](ascendc.md) says how they behave. This page is made from the headers' comments by
`python -m davsim.languages.ascendc.api_table > docs/ascendc-api.md`.
"""


class Entry(NamedTuple):
    topic: str
    names: list[str]
    remark: str


def _headers(path: Path, seen: set[Path]) -> Iterator[Path]:
    """In the order in which they are included."""
    for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
        header = (path.parent / name).resolve()
        if header.is_file() and header not in seen:
            seen.add(header)
            yield header
            yield from _headers(header, seen)


def entries() -> Iterator[Entry]:
    """A header's first line is its topic. A comment with three slashes lists names, and after a colon a remark."""
    seen: set[Path] = set()
    included = list(_headers(KERNEL_API / "kernel_operator.h", seen))
    for path in [*included, *sorted(set(KERNEL_API.rglob("*.h")) - seen)]:
        text = path.read_text()
        topic = text.partition("\n")[0].strip("/ .")
        for found in _ENTRY.finditer(text):
            if found["comment"]:
                names, _, remark = re.sub(r"\s*\n///\s*", " ", found["comment"]).strip().partition(": ")
                yield Entry(topic, names.split(", "), remark)
            else:
                yield Entry(topic, [found[2]], f"`{found[3]}`, for {found[4]}")


def page() -> str:
    lines, topic = [_INTRODUCTION.rstrip()], None
    for entry in entries():
        if entry.topic != topic:
            topic = entry.topic
            lines += ["", f"## {topic}", "", "| Names | Notes |", "|---|---|"]
        remark = entry.remark.replace("|", "\\|")
        lines.append(f"| {', '.join(f'`{name}`' for name in entry.names)} | {remark} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
