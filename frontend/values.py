"""Arguments of any type, as include/davsim/values.h lays them out."""

import struct
from typing import NamedTuple

VALUE_BYTES = 24


class Value(NamedTuple):
    kind: str
    size_bytes: int
    bits: int

    @property
    def number(self) -> int | float:
        if self.kind == "f":
            return float(struct.unpack("d", struct.pack("q", self.bits))[0])
        return self.bits if self.kind == "i" else self.bits % (1 << 64)


def unpack(data: bytes) -> list[Value]:
    return [Value(chr(kind), size_bytes, bits) for kind, size_bytes, bits in struct.iter_unpack("3q", data)]
