"""Turns a breach of a high-level Ascend C call's terms into a finding. ascendc/high_level/contract.h detects them."""

from typing import NamedTuple

import numpy as np

from davsim.base.errors import NotModelledError
from davsim.sim.check.disputes import judge
from davsim.sim.services import Request
from davsim.traces.findings import Severity


class _Breach(NamedTuple):
    kind: str
    severity: Severity
    message: str
    """Follows the call's name. `a`, `b` and `text` come from the header, and `size` is the scratch at hand."""
    fix: str | None = None
    stops: bool = False
    """Whether the call cannot go on."""
    hazard: str | None = None
    """Its name in the table of disputed rules, which then gives the severity."""


_SEPARATE = "give the result a tensor of its own"
_FILL_IN = "fill in the whole tiling with the host's tiling function, for this shape, type and scratch size"
_SAME_MEMORY = "has the same memory as a source and a destination, which the manual forbids"

# In the order of `Breach` in contract.h.
_BREACHES = {
    "SMALL_BUFFER": _Breach(
        "out-of-bounds",
        "error",
        "needs {a} bytes of scratch, and its sharedTmpBuffer has {size}",
        "give it at least {enough} bytes",
        stops=True,
    ),
    "LITTLE_UB_LEFT": _Breach(
        "out-of-bounds",
        "error",
        "needs {a} bytes of scratch, and the pipe has left it {size} bytes of UB",
        "leave {enough} bytes of UB free, or pass a sharedTmpBuffer of that size",
        stops=True,
    ),
    "BELOW_MINIMUM": _Breach(
        "bad-operand",
        "error",
        "has {size} bytes of scratch, below its documented minimum of {a}",
        "give it at least {a} bytes",
        hazard="scratch-below-minimum",
    ),
    "MINIMUM_OVERRUN": _Breach(
        "out-of-bounds",
        "error",
        "has the {size} bytes of scratch that its host helper allows, but the vendor's code writes {a} for this shape",
        "give it {a} bytes",
        hazard="minimum-scratch-overrun",
    ),
    "NO_PIPE": _Breach(
        "bad-operand",
        "warning",
        "takes its scratch from a TPipe, and the kernel has none; davsim used the top 8 KiB of UB",
        "pass a sharedTmpBuffer",
    ),
    "OPERAND_IN_BUFFER": _Breach(
        "overlap",
        "error",
        "overwrites its sharedTmpBuffer from UB[{b:#06x}], and so its own operand at UB[{a:#06x}]",
        "give it scratch that no source or destination shares",
        stops=True,
    ),
    "OPERAND_ABOVE_PIPE": _Breach(
        "overlap",
        "error",
        "takes its scratch from UB[{b:#06x}], above the pipe's buffers, and so overwrites its operand at UB[{a:#06x}]",
        "take the operand from the pipe, or pass a sharedTmpBuffer",
        stops=True,
    ),
    "IN_PLACE": _Breach(
        "overlap", "error", _SAME_MEMORY + ": it writes the one before it has read the other", _SEPARATE
    ),
    "HARMLESS_IN_PLACE": _Breach("overlap", "error", _SAME_MEMORY, _SEPARATE, hazard="function-in-place"),
    "PARTLY_IN_PLACE": _Breach(
        "overlap",
        "error",
        "has a destination at UB[{a:#06x}] that overlaps a source at UB[{b:#06x}], which the manual forbids",
        _SEPARATE,
    ),
    "WRONG_FIELD": _Breach("bad-operand", "error", "has a tiling with {text} = {a}, where it needs {b}", _FILL_IN),
    "WRONG_FACTOR": _Breach(
        "bad-operand", "error", "has a tiling with {text} = {float_a:g}, where it needs {float_b:g}", _FILL_IN
    ),
    "EMPTY_FIELD": _Breach("bad-operand", "error", "has a tiling with {text} = 0", _FILL_IN, stops=True),
    "UNUSABLE": _Breach("bad-operand", "error", "{text}", stops=True),
    "RESULT_IN_BUFFER": _Breach(
        "overlap",
        "error",
        "has its destination at the start of its sharedTmpBuffer, which the manual forbids",
        _SEPARATE,
        hazard="function-in-place",
    ),
}
_BY_NUMBER = tuple(_BREACHES.values())


def breach(request: Request) -> int:
    """Takes its number, the call's name, a text, and the address of three figures."""
    number, call, text, figures = request.arguments[:4]
    a, b, size = np.frombuffer(request.read(figures, 24), np.int64).tolist()
    float_a, float_b = np.array([a, b]).astype(np.uint32).view(np.float32).tolist()
    facts = {"a": a, "b": b, "size": size, "enough": max(a, b), "float_a": float_a, "float_b": float_b}
    facts["text"] = request.text(text).format(**facts)
    found = _BY_NUMBER[number]
    message = f"{request.text(call)} {found.message.format(**facts)}"
    severity, reasons = judge(found.hazard, found.severity)
    request.remark(found.kind, severity, message, found.fix and found.fix.format(**facts), reasons)
    request.stop = found.stops
    return 0


def no_room(request: Request) -> int:
    """Takes the call's name, the scratch that davsim's sequence needs, and what it has."""
    call, needed, size = request.arguments[:3]
    raise NotModelledError(
        f"{request.text(call)} in {size} bytes of scratch (enough for the vendor's code, but davsim's needs {needed})"
    )
