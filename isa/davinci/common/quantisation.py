"""The 64-bit word with which both the vector unit and the fixpipe scale values down to small integers."""

from typing import Any

import numpy as np

from davsim.base.jit import inlined
from davsim.isa.model.step import bit_field
from davsim.isa.numerics import floats

WORD_BYTES = 8


@inlined
def scale_of(word: Any) -> Any:
    """An f32, of which the hardware keeps ten fraction bits."""
    return floats.float_from(word & ~0x1FFF)


@inlined
def shift_of(word: int) -> int:
    return bit_field(word, 32, 4) + 1


@inlined
def shifts_first(word: int) -> bool:
    return bool(word >> 36 & 1)


@inlined
def quantised(scaled: Any, word: int, bits: int) -> int:
    """Rounds to nine bits, adds the word's offset, and saturates to `bits`: signed unless the word says otherwise."""
    offset = (bit_field(word, 37, 9) ^ 256) - 256
    low = -(1 << bits - 1) if bits < 8 or word >> 46 & 1 else 0
    whole = np.int64(np.rint(min(max(scaled, -256.0), 255.0))) if scaled == scaled else 0
    return int(min(max(whole + offset, low), low + (1 << bits) - 1))
