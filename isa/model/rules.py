"""Rules that compiled code can report as broken. It names one by number; the words stay here."""

import zlib
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Rule:
    kind: str
    """A finding's kind, or `not-modelled`, which raises NotModelledError."""
    severity: Literal["error", "warning"]
    message: str
    """A format string over `op` (the instruction's name), the numbers `a` and `b`, and the row's operands by name."""
    fatal: bool
    """The instruction cannot be executed, so the launch stops."""


RULES: dict[int, Rule] = {}
FATAL = 1
"""Set in the number of a fatal rule."""


def rule(kind: str, message: str, *, severity: Literal["error", "warning"] = "error", fatal: bool = False) -> int:
    """Registers a rule. Its number follows from its words, so it does not depend on the order of imports."""
    number = (zlib.crc32(f"{kind} {severity} {message}".encode()) + 1) << 1 | fatal
    RULES[number] = Rule(kind, severity, message, fatal)
    return number


def not_modelled(message: str) -> int:
    return rule("not-modelled", message, fatal=True)
