"""Models of the vector instructions that compute."""

import operator
import re
from fractions import Fraction

import numpy as np

from davsim.isa.davinci.common.hardware import ACC_VAL, CMPMASK, MAX_MIN_CNT
from davsim.isa.numerics.dtypes import f16, i4
from support.intrinsics.case import SPAN, bits_of, grid, models, named, pack_nibbles, stored, unpack_nibbles


class Lanes:
    """Draws a mask in either mode, and a number of repeats. `enabled` is [repeat][lane]."""

    def __init__(self, case, *control_bits, lanes=None, masked=True, in_pairs=False, may_count=True):
        self.case, counts = case, case.choose(False, False, may_count)
        widest = max(16, *(dtype.bits for name, dtype in case.types.items() if name in ("dst", "src0", "src1")))
        self.lanes, repeats = lanes or 2048 // widest, case.draw("repeat", 0, case.choose(3, 5, 40))
        self.saturates = case.control(*control_bits, *[56] * counts)
        if counts:
            self.count = case.number(0, max(repeats, 1) * self.lanes) & ~in_pairs
            case.call("set_vector_mask", case.number(0, 9), self.count)
            self.enabled = grid(0, (-(-self.count // self.lanes), self.lanes), (self.lanes, 1)) < self.count
            return
        mask = case.choose(
            np.ones(128, bool),
            np.arange(128) < case.number(1, 128),
            case.rng.random(128) < case.choose(0.05, 0.5, 0.95),
        )
        mask = np.repeat(mask[::2], 2) if in_pairs else mask
        low, high = np.packbits(mask, bitorder="little").view(np.uint64)
        case.call(*(("set_vector_mask_dup", low) if low == high else ("set_vector_mask", high, low)))
        self.enabled = np.tile(mask[: self.lanes] | (not masked), (repeats, 1))

    def walk(self, name, quarter, bits=None, filled=32):
        """Draws an operand's address and strides. Returns where each lane lies, rounded down to a byte."""
        case, bits = self.case, bits or self.case.types[name].bits
        used, dense = -(-self.lanes * bits // 8 // filled), case.choose(True, False) or len(self.enabled) > 5
        block = (
            case.give(f"{name}_block", 1 if dense else case.number(name == "dst", 3))
            if case.takes(f"{name}_block")
            else 1
        )
        least = used * block if name == "dst" else 0
        repeat = case.give(f"{name}_repeat", used if dense else case.number(least, least + 12))
        index, inside = np.divmod(np.arange(self.lanes) * bits // 8, filled)
        return grid(case.place(name, quarter), (len(self.enabled), 32 * repeat))[:, None] + 32 * block * index + inside

    def source(self, name, quarter, dtype=None):
        """Fills an operand with random values, and reads its enabled lanes."""
        dtype = dtype or self.case.types[name]
        addresses = self.walk(name, quarter, dtype.bits)[self.enabled]
        if dtype is i4:
            return unpack_nibbles(self.case.read(name, addresses[::2]))
        self.case.put(name, addresses, self.case.values(dtype, addresses.shape))
        self.last_source = addresses
        return self.case.read(name, addresses, dtype.storage)

    def scalar(self):
        value = self.case.values(self.case.types["scalar"], 1)
        self.case.give("scalar", bits_of(value))
        return value

    def target(self):
        return self.walk("dst", 0)[self.enabled]

    def table(self, values, outside):
        """The enabled lanes' values as [repeat][lane]."""
        full = np.full(self.enabled.shape, outside, values.dtype)
        full[self.enabled] = values
        return full


def _wide(values):
    return values.astype(np.int64 if values.dtype.kind in "iu" else np.float64)


def _relu(x):
    return np.where(x <= 0, 0, x)


def _larger(a, b):
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))


def _smaller(a, b):
    return -_larger(-a, -b)


_FORMULAS = {
    "vadd": lambda a, b: a + b,
    "vsub": lambda a, b: a - b,
    "vmul": lambda a, b: a * b,
    "vdiv": lambda a, b: a / b,
    "vmax": _larger,
    "vmin": _smaller,
    "vand": lambda a, b: a & b,
    "vor": lambda a, b: a | b,
    "vadds": lambda a, b: a + b,
    "vmuls": lambda a, b: a * b,
    "vmaxs": _larger,
    "vmins": _smaller,
    "vlrelu": lambda a, b: np.where(a < 0, a * b, a),
    "vabs": abs,
    "vnot": np.invert,
    "vrelu": _relu,
    "vexp": np.exp,
    "vln": np.log,
    "vsqrt": np.sqrt,
    "vrec": lambda a: 1 / a,
    "vrsqrt": lambda a: 1 / np.sqrt(a),
}
_STAGED = {
    "vaddrelu": lambda held, a, b: _relu(held(a + b)),
    "vsubrelu": lambda held, a, b: _relu(held(a - b)),
    "vaxpy": lambda held, a, b, dst: held(a * b) + dst,
    "vmla": lambda held, a, b, dst: held(a * b) + dst,
    "vmadd": lambda held, a, b, dst: held(a * dst) + b,
    "vmaddrelu": lambda held, a, b, dst: _relu(held(a * dst) + b),
}


def _inputs(case, lanes):
    inputs = [lanes.source(name, quarter) for quarter, name in ((1, "src0"), (2, "src1")) if name in case.types]
    return [_wide(values) for values in inputs + ([lanes.scalar()] if "scalar" in case.types else [])]


@models(*_FORMULAS)
def arithmetic(case):
    lanes = Lanes(case)
    result = stored(_FORMULAS[case.name](*_inputs(case, lanes)), case.types["dst"], lanes.saturates)
    target = lanes.target()
    if "src0" in case.types and case.choose(False, False, True) and len(np.unique(lanes.last_source)) == len(target):
        last = "src1" if "src1" in case.types else "src0"
        for suffix in ("", "_block", "_repeat"):
            case.give(f"dst{suffix}", case.operands[last + suffix])
        target = lanes.last_source
    case.write("dst", target, result, ulps=int(case.name in ("vexp", "vln", "vrsqrt")))


@models(*_STAGED)
def staged(case):
    lanes, dtype = Lanes(case), case.types["dst"]
    inputs = _inputs(case, lanes)
    if "relu" not in case.name or case.name == "vmaddrelu":
        inputs.append(_wide(lanes.source("dst", 0)))
    target = lanes.last_source if len(inputs) == 3 else lanes.target()
    result = _STAGED[case.name](lambda x: _wide(stored(x, dtype, lanes.saturates)), *inputs)
    case.write("dst", target, stored(result, dtype, lanes.saturates))


@models("vector_dup")
def duplicate(case):
    lanes = Lanes(case)
    case.write("dst", lanes.target(), lanes.scalar()[0], ulps=None)


@models("vshl", "vshr")
def shift(case):
    lanes, dtype = Lanes(case), case.types["dst"]
    a, distance = _wide(lanes.source("src0", 1)), case.draw("scalar", 0, dtype.bits)
    result = a << distance if case.name == "vshl" else a >> distance
    if case.draw("round", 0, 1) and dtype.kind == "i" and distance:
        result += a >> distance - 1 & 1
    case.write("dst", lanes.target(), stored(result, dtype))


def round_exactly(value, mode):
    """A Fraction to an integer."""
    down = value.numerator // value.denominator
    if value == down or mode in "fc":
        return down + (mode == "c" and value != down)
    if mode in "zo":
        return down + (value < 0) if mode == "z" else down | 1
    return round(value) if mode == "r" or value - down != Fraction(1, 2) else down + (value > 0)


def round_to_float(value, dtype, mode):
    if value != value or value in (0, np.inf, -np.inf):
        return float(value)
    digits, lowest, highest = {"f16": (10, -14, 15), "bf16": (7, -126, 127), "f32": (23, -126, 127)}[dtype.name]
    exponent = abs(value).bit_length() - 1 if isinstance(value, int) else int(np.frexp(value)[1]) - 1
    unit, largest = Fraction(2) ** (max(exponent, lowest) - digits), (2 - 2.0**-digits) * 2.0**highest
    rounded = abs(float(round_exactly(Fraction(value) / unit, mode) * unit))
    overflows = mode in ("r", "a", "c" if value > 0 else "f")
    return np.copysign(rounded if rounded <= largest else np.inf if overflows else largest, float(value))


def round_to_int(value, dtype, mode, wraps):
    low = -(1 << dtype.bits - 1) if dtype.kind == "i" else 0
    whole = 0 if value != value else round_exactly(Fraction(min(max(value, -(2**63)), 2**63 - 1)), mode)
    return (whole - low) % (1 << dtype.bits) + low if wraps else min(max(whole, low), low + (1 << dtype.bits) - 1)


def _each(function, values, dtype):
    """Rounding in fractions is slow, so each distinct value is rounded once."""
    distinct, places = np.unique(values.view(f"u{values.itemsize}"), return_inverse=True)
    return np.array([function(value) for value in _wide(distinct.view(values.dtype)).tolist()], dtype)[places]


@models(*(name for name in named("vconv_") if "deq" not in name))
def convert(case):
    source, target = case.types["src0"], case.types["dst"]
    wraps, mode = case.choose(False, True), re.search(r"\d([a-z]?)$", case.name)[1] or "r"
    lanes = Lanes(case, *[59] * wraps, in_pairs=i4 in (source, target))
    values, addresses = lanes.source("src0", 1), lanes.target()
    if source is target:
        result = _each(lambda x: round_exactly(Fraction(x), mode) if np.isfinite(x) else x, values, np.float64)
    elif target.is_float:
        result = _each(lambda x: round_to_float(x, target, mode), values, np.float64)
    else:
        result = _each(lambda x: round_to_int(x, target, mode, wraps), values, np.int64)
    if target is i4:
        case.write("dst", addresses[::2], pack_nibbles(result))
    else:
        case.write("dst", addresses, stored(result, target, lanes.saturates))


@models(*named("vaddreluconv", "vsubreluconv", "vmulconv"))
def combine_and_convert(case):
    lanes, target = Lanes(case), case.types["dst"]
    a, b = _inputs(case, lanes)
    result = a * b if "mul" in case.name else _relu(a + b if "add" in case.name else a - b)
    result = _wide(stored(result, case.types["src0"])) if case.types["src0"].is_float else result
    if not target.is_float:
        result = np.clip(np.rint(np.nan_to_num(result)), np.iinfo(target.storage).min, np.iinfo(target.storage).max)
    case.write("dst", lanes.target(), stored(result, target, lanes.saturates))


@models("vconv_deq")
def dequantise(case):
    lanes, scale = Lanes(case), np.float16(case.rng.normal() / 16)
    case.call("set_deqscale", bits_of(scale))
    case.write("dst", lanes.target(), stored(lanes.source("src0", 1) * float(scale), f16, lanes.saturates))


def quantisation_words(case, count):
    """Returns the words, and the scale, offset and signedness that each holds."""
    scale = (case.rng.normal(size=count) * case.choose(1, 0.01)).astype(np.float32).view(np.uint32)
    offset, signed = case.rng.integers(-256, 256, count) // case.choose(1, 16), case.rng.integers(0, 2, count)
    words = scale.astype(np.int64) | (offset & 511) << 37 | signed << 46
    return words, (scale >> 13 << 13).view(np.float32), offset, signed


def to_bytes(scaled, offset, signed):
    whole = np.clip(np.rint(np.nan_to_num(scaled)), -256, 255).astype(int) + offset
    return np.clip(whole, -128 * signed, 255 - 128 * signed).astype(np.uint8)


@models(*named("vconv_deqs162b8", "vconv_vdeqs162b8"))
def requantise(case):
    lanes, per_lane = Lanes(case), "vdeq" in case.name
    words, *fields = quantisation_words(case, 16 if per_lane else 1)
    case.call("set_deqscale", 3 * SPAN // 4 // 32 if per_lane else words[0])
    if per_lane and lanes.enabled.any():
        case.put("UB", grid(3 * SPAN // 4, (16, 8)), words)
        case.read("UB", grid(3 * SPAN // 4, (128, 1)))
        case.exact_definedness = False  # An undefined table is reported at once.
    scale, offset, signed = (np.resize(field, lanes.enabled.shape)[lanes.enabled] for field in fields)
    target = lanes.walk("dst", 0, filled=16)[lanes.enabled] + 16 * case.name.endswith("h")
    case.write("dst", target, to_bytes(lanes.source("src0", 1) * scale, offset, signed))


def _write_bits(case, space, start, enabled, results):
    """Packed bits, of which those that are not enabled keep their values."""
    size = -(-(np.flatnonzero(enabled)[-1] + 1) // 8) if enabled.any() else 0
    bits = np.unpackbits(case.memory[space][start : start + size], bitorder="little")
    bits[np.flatnonzero(enabled)] = results
    case.write(space, grid(start, (size, 1)), np.packbits(bits, bitorder="little"))
    case.exact_definedness &= enabled.sum() == 8 * size  # The bits that are kept count as written.


@models(*named("vcmp"))
def compare(case):
    into_register = case.name.startswith("vcmp_")
    lanes = Lanes(case, masked=into_register)
    results = getattr(operator, case.name[-2:])(*_inputs(case, lanes))
    if into_register:
        last = np.zeros(lanes.lanes, bool)
        for enabled, row in zip(lanes.enabled, lanes.table(results, False), strict=True):
            last[enabled] = row[enabled]
        _write_bits(case, "SPR", CMPMASK, lanes.enabled.any(0), last[lanes.enabled.any(0)])
    else:
        _write_bits(case, "UB", case.place("dst", 0), lanes.enabled.ravel(), results)


@models("vsel")
def select(case):
    lanes, dtype, mode = Lanes(case), case.types["dst"], case.draw("select_mode", 0, 2)
    first, (repeats, width), works = lanes.source("src0", 1), lanes.enabled.shape, int(lanes.enabled.any())
    if mode == 1:
        start, second = case.place("src1", 2), case.read("SPR", grid(CMPMASK, (works, 0)), dtype.storage)
    else:
        start, second = CMPMASK, lanes.source("src1", 2, dtype)
    if mode == 2:
        start, case.exact_definedness = 3 * SPAN // 4, False  # An undefined pointer is reported at once.
        case.put("SPR", CMPMASK, np.uint32([start])[0])
        case.read("SPR", grid(CMPMASK, (works, 0)), np.uint32)
    positions = grid(0, (repeats, width * (mode != 0)), (width, 1))
    up_to_last = np.logical_or.accumulate(lanes.enabled[:, ::-1], 1)[:, ::-1]
    case.read("UB" if mode else "SPR", start + positions[up_to_last] // 8)
    chosen = (
        case.read("UB" if mode else "SPR", start + positions[lanes.enabled] // 8) >> positions[lanes.enabled] % 8 & 1
    )
    case.write("dst", lanes.target(), np.where(chosen, first, second), ulps=None)


@models("vcadd", "vcgadd", "vcgmax", "vcgmin", "vcpadd")
def reduce(case):
    lanes, dtype = Lanes(case), case.types["dst"]
    combine, neutral = {"add": (np.add, 0), "max": (_larger, -np.inf), "min": (_smaller, np.inf)}[case.name[-3:]]
    group, size = {"vca": lanes.lanes, "vcg": lanes.lanes // 8, "vcp": 2}[case.name[:3]], dtype.bits // 8
    shape = (len(lanes.enabled), lanes.lanes // group, group)
    partial = lanes.table(_wide(lanes.source("src0", 1)), neutral).reshape(shape)
    while partial.shape[2] > 1:
        partial = _wide(
            stored(combine(partial[..., 0::2], partial[..., 1::2]), dtype, lanes.saturates and combine is np.add)
        )
    written = lanes.enabled.reshape(shape).any(2)
    target = grid(case.place("dst", 0), (shape[0], case.draw("dst_repeat", 1, 2) * shape[1] * size), (shape[1], size))
    if case.draw("to_accumulator", 0, 1):
        total = np.zeros(1, dtype.storage)
        for value in partial[written]:
            total = stored(_wide(total) + value, dtype, lanes.saturates)
        case.write("SPR", [ACC_VAL], total)
        case.write("SPR", grid(ACC_VAL + size, (8 - size, 1)), np.uint8(0))
        if not np.isnan(total[0]):
            case.expect_result("get_acc_val", bits_of(total))
    else:
        case.write("dst", target[written], stored(partial[written][:, 0], dtype, lanes.saturates))


@models("vcmax", "vcmin")
def extreme(case):
    lanes, dtype, order = Lanes(case), case.types["dst"], case.draw("order", 0, 3)
    values, size = lanes.table(lanes.source("src0", 1), 0), dtype.bits // 8
    find, unit = np.argmax if case.name == "vcmax" else np.argmin, (2 * size, 2 * size, size, 4)[order]
    targets = grid(case.place("dst", 0), (len(values), case.draw("dst_repeat", 1, 3) * unit))
    if not lanes.enabled.any():
        return
    index = np.array([np.flatnonzero(on)[find(row[on])] for row, on in zip(values, lanes.enabled, strict=True)])
    if order != 3:
        case.write(
            "dst", targets + size * (order == 1), stored(values[range(len(index)), index], dtype, lanes.saturates)
        )
    if order != 2:
        case.write("dst", targets + size * (order == 0), index.astype(f"u{4 if order == 3 else size}"))
    overall = np.flatnonzero(lanes.enabled)[find(values[lanes.enabled])]
    word = bits_of(stored(values.ravel()[[overall]], dtype, lanes.saturates)) | int(overall) << 32
    case.write("SPR", [MAX_MIN_CNT], np.uint64(word))
    case.expect_result("get_max_min_cnt", word)
