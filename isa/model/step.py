"""What an instruction's compiled code is handed: its operands, and the means to declare and to move data.

Memory has planes: the values, and others that follow them byte for byte (definedness, the float64 shadow). A routine
runs once per plane, the values last. Whatever it decides from data, it must read through `value_address`.
"""

from typing import Any

import numpy as np

from davsim.base.growing import GROWING, extend
from davsim.base.jit import inlined, native
from davsim.base.raw import Record, address_of, call, copy_bytes, pointer, record, set_bytes
from davsim.isa.model.records import ACCESS

SCRATCH_BYTES = 16 << 20
MODES = 256
"""A plan chooses `step.mode` below this."""

OPERAND = np.dtype(
    [
        ("default", "i8"),
        ("taken", "i8"),  # a mask of `width` bits
        ("kept", "i8"),  # a mask of the bits that the hardware keeps
        ("sign", "i8"),  # the highest of those, if the field is signed
        ("source", "i2"),  # an argument, a register, or neither
        ("from_register", "i1"),
        ("shift", "i1"),
        ("width", "i1"),  # bits taken from the source
        ("rest_shift", "i1"),  # where the source holds the field's bits above those, or 0
        ("space", "i1"),  # -1 unless an address
        ("align", "i2"),
        ("dtype", "i1"),
        ("element_bits", "i1"),  # 0 if absent
    ],
    align=True,
)

ROUTINE = np.dtype(
    [(name, "i8") for name in ("run", "compute", "store", "lane_bytes", "in_place", "load0", "load1", "load2")]
)
"""Addresses of compiled code for one plane. Bit i of `in_place`: slot i's elements already are lanes."""

STEP = np.dtype(
    [
        (name, "i8")
        for name in (
            "operands",  # address of the row's operands
            "specs",  # address of their OPERAND entries
            "constants",
            "revision",  # Target.revision
            "registers",  # address of the core's registers; only a plan may use them
            "register_rows",  # for each register, the row that last set it
            "row",
            # A plan may set these.
            "pipe",
            "kind",
            "channel",
            "scope",
            "mode",
            "result",
            "cause",  # a row to name beside this one if its footprint is out of bounds; -1 for none
            "rule",
            "rule_a",
            "rule_b",
            "footprint",  # address of the growing array of accesses
            # A routine may use these.
            "routine",
            "scratch",  # SCRATCH_BYTES of working memory
            "values",  # address of a table: for each space, the host address of its byte 0
            "plane",  # the same, for the plane being run
            "scale",  # bytes of that plane per byte of memory
            "context",  # the plane's own
            "filler",  # on the definedness plane, the labels of the bytes that `fill` repeats; else 0
        )
    ]
)


@inlined
def current(address: int) -> Record:
    return record(address, STEP, 0)


@inlined
def operands(step: Record, layout: np.dtype[Any]) -> Record:
    return record(step.operands, layout, 0)


@inlined
def constant(step: Record, index: int) -> int:
    return int(pointer(step.constants, np.int64)[index])


@inlined
def space_of(step: Record, operand: int) -> int:
    return int(np.int64(record(step.specs, OPERAND, operand).space))


@inlined
def element_bits(step: Record, operand: int) -> int:
    """Zero for an absent operand."""
    return int(np.int64(record(step.specs, OPERAND, operand).element_bits))


@inlined
def bit_field(word: int, start: int, width: int) -> int:
    return word >> start & (-1 if width >= 64 else (1 << width) - 1)


@inlined
def ceil_div(value: int, unit: int) -> int:
    return (value + unit - 1) // unit


@inlined
def reject(step: Record, rule: int, a: int, b: int) -> int:
    """Reports a broken rule (see `rules`). The first one counts."""
    if step.rule == 0:
        step.rule, step.rule_a, step.rule_b = rule, a, b
    return 0


@native
def touch_grid(
    step: Record, operand: int, mode: int, address: int, size: int, inner: tuple[int, int], outer: tuple[int, int]
) -> None:
    """Adds runs of `size` bytes to the footprint. `inner` and `outer` are each a count and a stride in bytes."""
    (count, stride), (outer_count, outer_stride) = inner, outer
    if size <= 0 or count <= 0 or outer_count <= 0:
        return
    if stride < 0:
        address, stride = address + (count - 1) * stride, -stride
    if outer_stride < 0:
        address, outer_stride = address + (outer_count - 1) * outer_stride, -outer_stride
    for _ in range(2):
        if (count == 1 or stride <= size) and size + (count - 1) * stride < 1 << 31:
            size = size + (count - 1) * stride
            count = outer_count
            stride = outer_stride
            outer_count = 1
            outer_stride = 0
    if outer_count == 1 or outer_stride == 0:
        outer_count, outer_stride = 1, 0
    elif outer_stride == count * stride and count * outer_count < 1 << 31:
        count, outer_count, outer_stride = count * outer_count, 1, 0
    footprint = record(step.footprint, GROWING, 0)
    index = extend(footprint, 1)
    if index >= 0:
        access = record(footprint.data, ACCESS, index)
        access.address, access.size, access.count, access.stride = address, size, count, stride
        access.outer_count, access.outer_stride = outer_count, outer_stride
        access.mode, access.space, access.operand = mode, space_of(step, operand), operand


@inlined
def touch(step: Record, operand: int, mode: int, address: int, size: int, count: int, stride: int) -> None:
    """Adds `count` runs of `size` bytes, `stride` bytes from start to start, to the footprint."""
    touch_grid(step, operand, mode, address, size, (count, stride), (1, 0))


@inlined
def value_address(step: Record, operand: int, address: int) -> int:
    """Where the host holds the value of this byte of the operand's memory."""
    return int(pointer(step.values, np.int64)[space_of(step, operand)] + address)


@inlined
def plane_address(step: Record, operand: int, address: int) -> int:
    return int(pointer(step.plane, np.int64)[space_of(step, operand)] + address * step.scale)


@inlined
def on_values(step: Record) -> bool:
    return bool(step.plane == step.values)


@inlined
def _copy_run(target: int, source: int, size: int) -> None:
    """In two streams, which memory delivers faster than one. The C library takes three times as long on some hosts."""
    half = size // 256 * 128 if abs(target - source) >= size else 0
    for done in range(0, half, 128):
        copy_bytes(target + done, source + done, 128)
        copy_bytes(target + half + done, source + half + done, 128)
    if 2 * half < size:
        copy_bytes(target + 2 * half, source + 2 * half, size - 2 * half)


@native
def copy_runs(target: int, source: int, size: int, count: int, target_stride: int, source_stride: int) -> None:
    """Host memory to host memory. The sizes of an element and of a block get loops without a call."""
    if size == 2:
        for i in range(count):
            copy_bytes(target + i * target_stride, source + i * source_stride, 2)
    elif size == 4:
        for i in range(count):
            copy_bytes(target + i * target_stride, source + i * source_stride, 4)
    elif size == 32:
        for i in range(count):
            copy_bytes(target + i * target_stride, source + i * source_stride, 32)
    else:
        for i in range(count):
            _copy_run(target + i * target_stride, source + i * source_stride, size)


@inlined
def move(step: Record, target: tuple[int, int, int], source: tuple[int, int, int], size: int, count: int) -> None:
    """Copies `count` runs of `size` bytes. Each side is an operand, an address and a stride in bytes."""
    to, start = plane_address(step, target[0], target[1]), plane_address(step, source[0], source[1])
    copy_runs(to, start, size * step.scale, count, target[2] * step.scale, source[2] * step.scale)


@native
def fill(step: Record, operand: int, address: int, size: int, pattern: int, pattern_bytes: int) -> None:
    """Repeats the low bytes of `pattern`. On the other planes, those of `step.filler`."""
    target, pattern = plane_address(step, operand, address), pattern if on_values(step) else step.filler
    if pattern == 0:
        set_bytes(target, 0, size * step.scale)
    else:
        for i in range(size):
            pointer(target, np.uint8)[i] = pattern >> 8 * (i & (pattern_bytes - 1))


@inlined
def lane_bytes(step: Record) -> int:
    return int(record(step.routine, ROUTINE, 0).lane_bytes)


@inlined
def load(step: Record, slot: int, source: tuple[int, int, int], lanes: int, count: int, runs: int, pitch: int) -> None:
    """Reads `runs` runs of `count` elements into the buffer `lanes`, where the runs start `pitch` lanes apart."""
    function = pointer(step.routine + _FIRST_LOAD, np.int64)[slot]
    call(function, (address_of(step), source[0], source[1], source[2], lanes, count, runs, pitch))


@inlined
def fetch(step: Record, slot: int, operand: int, address: int, lanes: int, count: int) -> int:
    """Loads one run and returns the address of its lanes, which is memory itself if they need no conversion."""
    if record(step.routine, ROUTINE, 0).in_place >> slot & 1:
        return plane_address(step, operand, address)
    load(step, slot, (operand, address, 0), lanes, count, 1, count)
    return lanes


@inlined
def compute(step: Record, out: int, a: int, b: int, c: int, count: int) -> None:
    call(record(step.routine, ROUTINE, 0).compute, (address_of(step), out, a, b, c, count))


@inlined
def store(step: Record, target: tuple[int, int, int], lanes: int, count: int, runs: int, pitch: int) -> None:
    """The reverse of `load`."""
    function = record(step.routine, ROUTINE, 0).store
    call(function, (address_of(step), target[0], target[1], target[2], lanes, count, runs, pitch))


_FIRST_LOAD = 8 * list(ROUTINE.names or ()).index("load0")
