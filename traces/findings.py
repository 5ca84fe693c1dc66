"""A `Finding` is one fault in a kernel: its kind, its source lines, and its text."""

from dataclasses import dataclass, field
from typing import Literal

from davsim.isa.model.records import ATOMIC, READ, WRITE

Severity = Literal["error", "warning"]

KINDS = {
    "race": "Two accesses to the same bytes that nothing orders",
    "deadlock": "A wait that is never released",
    "flag": "A flag that is misused or left raised",
    "out-of-bounds": "An access outside its memory or array",
    "overwrite": "A store to an array that is only an input",
    "misaligned": "An address that the instruction cannot take",
    "uninitialized": "Unwritten bytes that reach an address, a branch or an output",
    "overlap": "A destination that overlaps a source in a forbidden way",
    "cache": "A stale or falsely shared line of the scalar data cache",
    "state": "A register that is never set, or is left changed",
    "bad-operand": "An operand outside its range",
    "queue": "A queue or buffer that is misused",
    "crash": "A fault in scalar code",
    "limit": "A run that went past a limit",
}
STOPPING = ("deadlock", "crash", "limit")
"""The kinds that end a launch early. They can be neither suppressed nor accepted."""
ON_REQUEST = "asked for here"
"""The note of a line on another core that had the faulty work done. It is no part of an accepted finding's key."""
ACCESS_WORDS = {
    READ: ("read", "reads", "reading"),
    WRITE: ("write", "writes", "writing"),
    ATOMIC: ("atomic update", "atomically updates", "updating"),
}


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

    @property
    def _identity(self) -> object:
        """Equal for the repeats of one fault, as in several launches."""
        return self.kind, self.severity, self.locations or self.message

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
