"""printf and assert in device code. include/davsim/printing.h is the other end."""

import re
import sys
from collections.abc import Iterator

from davsim.frontend.values import VALUE_BYTES, Value, unpack
from davsim.sim.services import Request

_CONVERSION = re.compile(r"%([-+ #0]*)(\*|\d{0,4})(?:\.(\*|\d{0,4}))?(?:hh|h|ll|l|z|j|t|L)?(.?)", re.DOTALL)
_WIDEST = 9999


def printf(request: Request) -> int:
    text = _formatted(request, _values(request))
    sys.stdout.write(text)
    sys.stdout.flush()
    return len(text)


def assertion(request: Request) -> int:
    """The first value is the condition's text."""
    values = _values(request)
    condition = request.text(next(values).bits)
    message = _formatted(request, values).strip()
    request.remark("crash", "error", f"assertion failed: {condition}", notes=(message,) if message else ())
    request.stop = True
    return 0


def _values(request: Request) -> Iterator[Value]:
    _, address, count, *_ = request.arguments
    return iter(unpack(request.read(address, count * VALUE_BYTES)))


def _formatted(request: Request, values: Iterator[Value]) -> str:
    def convert(found: re.Match[str]) -> str:
        flags, width, precision, letter = found.groups()
        if letter == "%":
            return "%"
        try:
            width = _given(values) if width == "*" else width
            precision = _given(values) if precision == "*" else precision
            digits = "" if precision is None or precision.startswith("-") else f".{precision}"
            return _converted(request, f"%{flags}{width}", digits, letter, next(values))
        except (StopIteration, ValueError):
            request.remark("bad-operand", "warning", f"the format's {found[0]!r} has no argument that fits it")
            return found[0]

    return _CONVERSION.sub(convert, request.text(request.arguments[0]))


def _given(values: Iterator[Value]) -> str:
    return str(max(-_WIDEST, min(next(values).bits, _WIDEST)))


def _converted(request: Request, field: str, digits: str, letter: str, value: Value) -> str:
    """The argument's own type decides its size, whatever length the format gives."""
    if letter == "s" and value.kind == "p" and request.task.owns(value.bits, 1):
        return f"{field}{digits}s" % request.text(value.bits)
    if letter == "p":
        return f"{field}s" % hex(value.bits % (1 << 64))
    if letter in tuple("fFeEgG") and value.kind == "f":
        return f"{field}{digits}{letter}" % value.number
    if letter not in tuple("diuxXoc") or value.kind in "fs":
        raise ValueError
    bits = 8 * max(value.size_bytes, 4)
    unsigned = value.bits % (1 << bits)
    if letter == "c":
        return f"{field}c" % (unsigned % 256)
    return f"{field}{digits}{letter}" % (unsigned - (unsigned >> bits - 1 << bits) if letter in "di" else unsigned)
