"""One random call of one intrinsic. A model draws its operands, and says what it reads and writes."""

import numpy as np

from davsim.isa.davinci.common.hardware import SPACES
from davsim.isa.model.instruction import Address, Packed, Spread
from davsim.isa.targets import declared_instructions, load_machine

INSTRUCTIONS = declared_instructions(load_machine().target)
MODELS = {}
SPAN = 64 << 10
"""Of each memory, the part that cases use."""

_SPECIAL = (0.0, -0.0, np.inf, -np.inf, np.nan, 65504.0, -65504.0, 1e-7, 0.5, 1.5, 2.5, -0.5, -2.5, 127.5, 3e9, -3e19)


def models(*names):
    def register(model):
        MODELS.update(dict.fromkeys(names, model))
        return model

    return register


def named(*prefixes):
    return [name for name in INSTRUCTIONS if name.startswith(prefixes)]


def blocks(count):
    return -(-count // 32)


class Case:
    def __init__(self, form, seed, sizes):
        self.form, self.name, self.types = form, form.instruction.name, form.types
        self.rng = np.random.default_rng(seed)
        self.operands, self.before, self.after = {}, [], []
        self.memory = {space: np.frombuffer(bytearray(self.rng.bytes(size)), np.uint8) for space, size in sizes.items()}
        self.writes, self.read_bytes = [], {space: np.zeros(size, bool) for space, size in sizes.items()}
        self.exact_definedness = True
        self._spaces = {
            item.name: SPACES[item.space] for item in form.instruction.operands if isinstance(item, Address)
        }
        self._passed = set()
        for item in form.signature:
            self._passed |= set(
                item.starts if isinstance(item, Packed) else item.operands if isinstance(item, Spread) else [item]
            )

    def __repr__(self):
        return f"{self.form.symbol} {self.operands} after {self.before}"

    def number(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def choose(self, *choices):
        return choices[self.number(0, len(choices) - 1)]

    def takes(self, name):
        return name in self._passed

    def give(self, name, value):
        """Passes an operand if this signature has it, and returns what the instruction gets."""
        self.operands[name] = int(value) if self.takes(name) else 0
        return self.operands[name]

    def draw(self, name, low, high):
        return self.give(name, self.number(low, high))

    def place(self, name, quarter, align=32):
        """Passes an address near the start of one quarter of the operand's memory."""
        return self.give(name, quarter * SPAN // 4 + align * self.number(0, 3))

    def call(self, name, *arguments):
        """Another intrinsic, to be called first."""
        self.before.append((name, *map(int, arguments)))

    def control(self, *bits):
        """Sets the control register, in a random saturation mode. Returns whether floats saturate."""
        saturates = self.choose(False, False, True)
        self.call("set_ctrl", sum(1 << bit for bit in bits) | (not saturates) << 48)
        return saturates

    def values(self, dtype, shape):
        """Mostly ordinary values, with some on the edges."""
        if not dtype.is_float:
            low = -(1 << dtype.bits - 1) if dtype.kind == "i" else 0
            wide = self.rng.integers(low, low + (1 << dtype.bits), shape, dtype=np.int64 if low else np.uint64)
            return (wide >> self.rng.integers(0, dtype.bits, shape).astype(wide.dtype)).astype(
                np.int8 if dtype.bits < 8 else dtype.storage
            )
        ordinary = self.rng.normal(0, 1, shape) * self.choose(1, 3, 100, 20000)
        ordinary = np.rint(ordinary) if self.choose(False, False, True) else ordinary
        return np.where(
            self.rng.random(shape) < self.choose(0, 0.1), self.rng.choice(_SPECIAL, shape), ordinary
        ).astype(dtype.storage)

    def space(self, operand):
        return self._spaces.get(operand, operand)

    def put(self, operand, addresses, values):
        """Prepares memory. An operand stands for its memory, which may also be named."""
        self.memory[self.space(operand)][_spread(addresses, values.itemsize)] = _bytes(values, np.shape(addresses))

    def read(self, operand, addresses, dtype=np.uint8):
        """The elements at these byte addresses, which become part of the expected footprint."""
        places = _spread(addresses, np.dtype(dtype).itemsize)
        self.read_bytes[self.space(operand)][places] = True
        return self.memory[self.space(operand)][places].view(dtype)[..., 0]

    def write(self, operand, addresses, values, *, ulps=0):
        """Unless `ulps` is None, floats may differ in the bits of a NaN, and by that many places."""
        values = np.asarray(values)
        self.writes.append(
            (self.space(operand), np.asarray(addresses), np.broadcast_to(values, np.shape(addresses)), ulps)
        )

    def move(self, target, to, source, start):
        self.write(target, to, self.read(source, start))

    def expect_result(self, getter, word):
        self.after.append((getter, int(word)))


def grid(start, *levels):
    """The addresses `start + i * stride + ...`, with an axis for each count and stride."""
    addresses = np.asarray(start)
    for count, stride in levels:
        addresses = addresses[..., None] + np.arange(count) * stride
    return addresses


def stored(values, dtype, saturates=False):
    """Values as an instruction stores them."""
    if saturates and dtype.is_float and dtype.bits == 16:
        largest = 65504.0 if dtype.name == "f16" else (2 - 2.0**-7) * 2.0**127
        values = np.clip(np.where(np.isnan(values), 0, values.astype(np.float64)), -largest, largest)
    return values.astype(dtype.storage)


def pack_nibbles(values):
    return (values[..., 0::2] & 15 | (values[..., 1::2] & 15) << 4).astype(np.uint8)


def unpack_nibbles(packed):
    return np.stack([packed << 4, packed], -1).view(np.int8).reshape(*packed.shape[:-1], -1) >> 4


def bits_of(value):
    return int.from_bytes(np.asarray(value).tobytes(), "little")


def _spread(addresses, size):
    return np.asarray(addresses)[..., None] + np.arange(size)


def _bytes(values, shape):
    return np.ascontiguousarray(np.broadcast_to(values, shape)).view(np.uint8).reshape(*shape, values.itemsize)
