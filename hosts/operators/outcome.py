"""What a run of an operator gives back."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from davsim.sim.result import Result

SYSTEM_WORKSPACE_BYTES = 16 << 20
_MOST_ITEMS, _WIDTH = 16, 120


@dataclass(frozen=True)
class Tiling:
    """What an operator's kernel was launched with."""

    fields: dict[str, Any]
    """By name; empty if the struct is not known."""
    data: bytes
    key: int
    block_dim: int
    workspace_bytes: int
    """With the system's part."""
    log: str = ""
    """What the tiling function printed."""
    notes: tuple[str, ...] = ()
    """What davsim assumed or noticed."""
    system_bytes: int = SYSTEM_WORKSPACE_BYTES
    """The system's part of the workspace, which comes first."""

    def __str__(self) -> str:
        user_bytes = self.workspace_bytes - self.system_bytes
        head = f"tiling key {self.key}, block_dim {self.block_dim}, workspace {self.workspace_bytes:,} bytes"
        head += f" ({user_bytes:,} for the kernel)" if user_bytes >= 0 and self.system_bytes else ""
        body = (
            " ".join(_assignments(self.fields))
            or f"{len(self.data)} bytes of tiling data: {self.data[:48].hex(' ', 4)}"
        )
        lines = textwrap.wrap(body, _WIDTH, initial_indent="  ", subsequent_indent="  ", break_long_words=False)
        lines += [f"  log: {line}" for line in self.log.splitlines()]
        return "\n".join([head, *lines, *(f"note: {note}" for note in self.notes)])

    def _to_json(self) -> dict[str, Any]:
        return {**vars(self), "data": self.data.hex(), "notes": list(self.notes)}


def _assignments(fields: Mapping[str, Any]) -> list[str]:
    return [f"{name}={_text(value)}" for name, value in fields.items()]


def _text(value: Any) -> str:
    """Long arrays, and large structs inside the data, are shown without their zeros."""
    if isinstance(value, Mapping):
        shown = {name: item for name, item in value.items() if item or len(value) <= _MOST_ITEMS}
        return "{" + " ".join([*_assignments(shown), *["..."] * (len(shown) < len(value))]) + "}"
    if isinstance(value, list):
        used = max((i + 1 for i, item in enumerate(value) if item), default=0)
        items = value if len(value) <= _MOST_ITEMS // 2 else value[: min(used + 1, _MOST_ITEMS)]
        return "[" + ",".join([*map(_text, items), *["..."] * (len(items) < len(value))]) + "]"
    return str(value)


@dataclass(frozen=True, eq=False, kw_only=True)
class OperatorResult(Result):
    """One call of an operator."""

    tiling: Tiling
    outputs: dict[str, Any] = field(default_factory=dict)
    """By name: an array, a list of them, or None for an optional output that was left out."""

    def __str__(self) -> str:
        return f"{self.tiling}\n{super().__str__()}"
