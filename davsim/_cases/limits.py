"""Limits from what people type. Amounts may be written as `1e9`, `500M` or `16GiB`."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import fields

from davsim.base.documents import ReadingLimits, reading_within
from davsim.base.errors import ArgumentError, suggest
from davsim.sim.limits import Limits

_AMOUNT = re.compile(r"(\d[\d_]{0,30}\.?\d{0,30}(?:e\+?\d\d?)?)\s*(?:([kmgt])(i?))?b?")
_OF_A_LAUNCH = tuple(limit.name for limit in fields(Limits))
_NAMES = tuple(dict.fromkeys((*_OF_A_LAUNCH, *ReadingLimits._fields)))


def limits_from(given: Mapping[str, object]) -> Limits:
    return Limits(**_amounts(given, _OF_A_LAUNCH))


def reading_under(given: Mapping[str, object]) -> AbstractContextManager[None]:
    return reading_within(ReadingLimits(**_amounts(given, ReadingLimits._fields)))


def _amounts(given: Mapping[str, object], wanted: tuple[str, ...]) -> dict[str, int]:
    amounts = {}
    for name, amount in given.items():
        if name not in _NAMES:
            raise ArgumentError(f"unknown limit {name!r}; {suggest(name, _NAMES)}")
        match = _AMOUNT.fullmatch(str(amount).strip().lower())
        unit = (1024 if match[3] else 1000) ** ("kmgt".index(match[2]) + 1) if match and match[2] else 1
        amounts[name] = min(int(float(match[1].replace("_", "")) * unit), 1 << 61) if match else 0
        if not amounts[name]:
            raise ArgumentError(f"the limit {name} must be a positive amount such as 1e9 or 16GiB, not {amount!r}")
    return {name: amount for name, amount in amounts.items() if name in wanted}
