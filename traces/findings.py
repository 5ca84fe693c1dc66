"""What davsim has to say about a kernel."""

from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning"]

KINDS = (
    "race",
    "deadlock",
    "flag",
    "out-of-bounds",
    "misaligned",
    "uninitialized",
    "overlap",
    "cache",
    "state",
    "bad-operand",
    "queue",
    "crash",
    "limit",
)


@dataclass(frozen=True)
class Location:
    """A line of the user's source."""

    file: str
    line: int
    note: str = ""
    """Its part in the finding, such as `write, MTE2` or `called from here`."""
    text: str = ""
    """The line itself."""


@dataclass(frozen=True)
class Finding:
    """One fault, however many times it happened. `str(finding)` reads like a compiler's message."""

    kind: str
    severity: Severity
    """`error` where a documented rule is broken; `warning` where the rule is disputed or inferred."""
    message: str
    locations: tuple[Location, ...] = ()
    """Every user line involved, call sites included."""
    fix: str | None = None
    count: int = 1
    notes: tuple[str, ...] = ()
    """Further lines of explanation."""
    _rows: tuple[int, ...] = field(default=(), compare=False, repr=False)
    """The instructions of its first occurrence."""

    def __str__(self) -> str:
        places = [f"{place.file.rpartition('/')[2]}:{place.line}" for place in self.locations]
        texts = [_shorten(place.text.strip()) for place in self.locations]
        lines = [f"{self.severity}[{self.kind}]: {self.message}"]
        for place, text, location in zip(places, texts, self.locations, strict=True):
            padded = f"{place:<{max(map(len, places))}}   {text:<{max(map(len, texts))}}"
            lines.append(f"  {padded}    {location.note}".rstrip())
        lines += [f"  {note}" for note in self.notes]
        if self.fix:
            lines.append("  fix: " + self.fix.replace("\n", "\n       "))
        return "\n".join(lines)


def occurrence_note(count: int, cores: int, first_core: object) -> str:
    if count == 1:
        return f"on {first_core}"
    if cores == 1:
        return f"seen {count} times on {first_core}"
    return f"seen {count} times on {cores} cores, first on {first_core}"


def _shorten(text: str, most: int = 100) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
