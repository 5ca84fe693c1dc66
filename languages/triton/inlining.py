"""Which calls of the library to leave as calls.

The vendor inlines them all, so that constant shapes fold most of their scalar code away. For a kernel with hundreds of
large ones, such as an unrolled sort, that takes clang minutes.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

from davsim.frontend.ir.text import NAME

_MOST_LINES = 400_000
"""Of a kernel with its calls inlined, before optimisation. clang takes 6 s for these, and 35 s for a million."""
_CALL = re.compile(rf"call [^@\n]*(@{NAME})\(")


def left_as_calls(functions: Mapping[str, str], calls: Sequence[str]) -> list[str]:
    """`functions` are definitions by symbol, and `calls` has a symbol for each call that the kernel makes."""

    @cache
    def lines(symbol: str) -> int:
        text = functions.get(symbol, "")
        return text.count("\n") + sum(lines(callee) for callee in _CALL.findall(text) if callee != symbol)

    savings = {symbol: (count - 1) * lines(symbol) for symbol, count in Counter(calls).items()}
    total, left = sum(map(lines, calls)), []
    for symbol in sorted(savings, key=savings.__getitem__, reverse=True):
        if total > _MOST_LINES and savings[symbol]:
            total -= savings[symbol]
            left.append(symbol)
    return left
