"""What a run may use."""

from dataclasses import dataclass, fields

from davsim.base.errors import ArgumentError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Budgets for one launch. A kernel that passes one stops with a `limit` finding at its line.

    >>> kernel.run(x, y, limits=davsim.Limits(instructions=100_000))
    """

    instructions: int = 20_000_000
    """Recorded instructions, on all cores together."""
    branches: int = 1_000_000_000
    """Turns of scalar loops, on all cores together."""
    memory_bytes: int = 4 << 30
    """Host memory for the instruction records."""
    file_bytes: int = 8 << 30
    """The largest data file that is read."""

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if isinstance(value, bool) or not isinstance(value, int | float) or not 1 <= value < 1 << 62:
                raise ArgumentError(f"the limit on {item.name} must be a positive number, not {value!r}")
            object.__setattr__(self, item.name, int(value))
