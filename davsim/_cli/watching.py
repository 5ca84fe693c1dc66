"""`--watch`."""

import re
from typing import TYPE_CHECKING, Any

from davsim._cli import output
from davsim.base.errors import ArgumentError

if TYPE_CHECKING:
    from davsim.sim.result import Result

_CHOICE = re.compile(r"[:, ]\s*(\w+)=([^:,=]*)$")


def parse_choices(texts: list[str]) -> list[dict[str, Any]]:
    """For each, the arguments of `davsim.watch`."""
    return list(map(_parse, texts))


def _parse(text: str) -> dict[str, Any]:
    line, given = text.strip(), dict[str, Any]()
    while found := _CHOICE.search(line):
        key, value, line = found[1], found[2].strip(), line[: found.start()]
        if key not in ("core", "block", "hit") or key in given:
            raise ArgumentError(f"--watch {text}: after FILE:LINE come core=, block= and hit=, each at most once")
        if key != "core" and not re.fullmatch(r"-?[0-9]{1,18}", value):
            raise ArgumentError(f"--watch {text}: {key} is a whole number, not {value!r}")
        given[key] = value if key == "core" else int(value)
    if not re.fullmatch(r"(?:.+:)?[0-9]+", line):
        raise ArgumentError(f"--watch {text}: write FILE:LINE, as in add.cpp:41 or add.cpp:41:core=1:hit=3")
    return {"line": line, **given}


def show(result: "Result", choices: list[dict[str, Any]]) -> None:
    for choice in choices:
        from davsim.sim.debug.public import watch

        output.say(watch(result, **choice))
