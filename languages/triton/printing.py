"""`tl.device_print` and `tl.device_assert`. The library's own versions need the vendor's runtime."""

import re
import sys
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.isa.numerics.dtypes import bf16
from davsim.sim.services import Request

SERVICE = "triton_debug"
FUNCTION = re.compile(
    r"(?:_mlir_ciface_)+(?:(?:init|finish)_debug"
    r"|(?P<action>print|assert)_(?:scalar|(?P<rank>\d)d)_(?:(?P<type>\w+)_)?(?P<memory>gm|ubuf))(?:\.cube|\.vector)?"
)
"""The library's functions for both."""

_WORD_BYTES = 8
_DTYPES = {"bool": np.dtype(bool), "half": np.dtype(np.float16), "float": np.dtype(np.float32)}


def serve(request: Request) -> int:
    function = FUNCTION.fullmatch(request.text(request.arguments[0]))
    assert function
    words = request.read(request.arguments[1], 4 * _WORD_BYTES)
    text_address, text_bytes, descriptor, is_hexadecimal = np.frombuffer(words, np.int64).tolist()
    text = request.read(text_address, text_bytes).decode(errors="replace")
    dtype = _dtype(function["type"] or "int8_t")
    if function["rank"]:
        values = _elements(request, descriptor, int(function["rank"]), dtype, function["memory"])
    else:
        values = np.frombuffer(words, dtype, 1, 2 * _WORD_BYTES).reshape(())
    if function["action"] == "print":
        formatter = {"all": lambda value: _word(value, bool(is_hexadecimal))}
        shown = np.array2string(values, sys.maxsize, separator=",", formatter=formatter, threshold=sys.maxsize)  # type: ignore[arg-type]
        print(f"{text}\n{shown}", flush=True)
    elif not values.all():
        request.remark("crash", "error", f"assertion failed: {text}" if text else "assertion failed")
        request.stop = True
    return 0


def _dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16_t":
        return bf16.storage
    return _DTYPES[name] if name in _DTYPES else np.dtype(name.removesuffix("_t"))


def _elements(request: Request, descriptor: int, rank: int, dtype: np.dtype[Any], memory: str) -> Array:
    _, start, offset, *axes = np.frombuffer(request.read(descriptor, (3 + 2 * rank) * _WORD_BYTES), np.int64).tolist()
    names = [item.name for item in request.engine.hardware.machine.memories]
    data = request.bytes_from(GLOBAL_SPACE if memory == "gm" else names.index("UB"), start)
    indices = offset + np.tensordot(axes[rank:], np.indices(axes[:rank]), 1)
    if dtype.kind == "b":  # A tensor has eight to a byte.
        data = np.unpackbits(data[: indices.max(initial=0) // 8 + 1], bitorder="little")
    return np.asarray(data[: len(data) // dtype.itemsize * dtype.itemsize].view(dtype).take(indices, mode="clip"))


def _word(value: Any, is_hexadecimal: bool) -> str:
    if isinstance(value, np.bool_):
        return "T" if value else "F"
    if isinstance(value, np.integer):
        return f"{int(value) % (1 << 8 * max(value.itemsize, 4)):X}" if is_hexadecimal else str(value)
    return float(value).hex().upper() if is_hexadecimal else f"{float(value):f}"
