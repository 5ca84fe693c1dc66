"""The loads, computations and stores with which an arithmetic runs on the definedness plane."""

from functools import cache

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import pointer, record, set_bytes
from davsim.isa.model.instruction import Arithmetic, Form, Native
from davsim.isa.model.step import current, plane_address, value_address
from davsim.isa.model.unset import Logic, UnsetRules
from davsim.isa.numerics.dtypes import u8, u64
from davsim.sim.engine.code import Binding
from davsim.sim.engine.labels import DEFINED, FIRST_PARTIAL, origin_at, with_bits
from davsim.sim.engine.state import ENGINE

# An engine starts with its step, so the address of one is that of the other.

_BITS_LANE = np.dtype([("undefined", "i4"), ("value", "i2"), ("label", "i2")])
"""A 16-bit element, for the instructions that work on each bit alone."""


@cache
def _loader(bits: int) -> Native:
    element = np.dtype(f"u{max(bits // 8, 1)}").type

    @native
    def load(step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        engine = record(step, ENGINE, 0)
        for run in range(runs):
            source = plane_address(current(step), operand, address + run * stride)
            out = pointer(lanes + run * pitch, np.uint8)
            for i in range(count):
                word, found = np.int64(pointer(source, element)[i if bits >= 8 else i * bits // 8]), np.uint8(0)
                for byte in range(max(bits // 8, 1)):
                    found = max(found, np.uint8(word >> 8 * byte))
                out[i] = found
            for i in range(count if engine.partial_end > FIRST_PARTIAL else 0):
                origin = origin_at(engine, out[i])
                out[i] = origin.whole if bits > 1 or origin.bits >> i % 8 & 1 else 0
        return 0

    return load


@cache
def _storer(bits: int) -> Native:
    element = np.dtype(f"u{max(bits // 8, 1)}").type

    @native
    def store(step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        for run in range(runs):
            target = pointer(plane_address(current(step), operand, address + run * stride), element)
            labels = pointer(lanes + run * pitch, np.uint8)
            for i in range(count):
                if bits >= 8:
                    target[i] = np.int64(labels[i]) * 0x0101010101010101
                else:
                    target[i * bits // 8] = max(labels[i], target[i * bits // 8]) if i * bits % 8 else labels[i]
        return 0

    return store


@native
def _store_mask(
    step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int
) -> int:
    for run in range(runs):
        target = pointer(plane_address(current(step), operand, address + run * stride), np.uint8)
        labels = pointer(lanes + run * pitch, np.uint8)
        for first in range(0, count, 8):
            label = undefined = 0
            for i in range(first, min(first + 8, count)):
                label = max(label, int(np.int64(labels[i])))
                undefined |= int(labels[i] != 0) << i - first
            target[first // 8] = with_bits(record(step, ENGINE, 0), label, undefined)
    return 0


@native
def _load_bits(
    step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int
) -> int:
    engine = record(step, ENGINE, 0)
    for run in range(runs):
        labels = pointer(plane_address(current(step), operand, address + run * stride), np.uint8)
        values = pointer(value_address(current(step), operand, address + run * stride), np.int16)
        for i in range(count):
            lane, low, high = record(lanes, _BITS_LANE, run * pitch + i), labels[2 * i], labels[2 * i + 1]
            lane.undefined = origin_at(engine, low).bits | origin_at(engine, high).bits << 8
            lane.value, lane.label = values[i], max(low, high)
    return 0


@native
def _store_bits(
    step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int
) -> int:
    engine = record(step, ENGINE, 0)
    for run in range(runs):
        labels = pointer(plane_address(current(step), operand, address + run * stride), np.uint8)
        for i in range(2 * count):
            lane = record(lanes, _BITS_LANE, run * pitch + i // 2)
            labels[i] = with_bits(engine, int(np.int64(lane.label)), lane.undefined >> 8 * (i % 2) & 0xFF)
    return 0


@cache
def _combiner(logic: Logic) -> Native:
    """A defined 0 decides `and`, and a defined 1 decides `or`."""
    has_two, deciding = logic != "not", -1 if logic == "or" else 0

    @native
    def combine(step: int, out: int, a: int, b: int, _: int, count: int) -> int:
        for i in range(count):
            first, second = record(a, _BITS_LANE, i), record(b if has_two else a, _BITS_LANE, i)
            undecided = (first.undefined | first.value ^ deciding) & (second.undefined | second.value ^ deciding)
            result = record(out, _BITS_LANE, i)
            result.undefined = (first.undefined | second.undefined) & undecided
            result.label = max(first.label, second.label)
        return 0

    return combine


@cache
def _unless_cancelled(depends: Native, cancels: Native) -> Native:
    @native
    def compute(step: int, out: int, a: int, b: int, c: int, count: int) -> int:
        if cancels(step):
            set_bytes(out, DEFINED, count)
        else:
            depends(step, out, a, b, c, count)
        return 0

    return compute


def bind(rules: UnsetRules, form: Form, arithmetic: Arithmetic) -> Binding:
    if logic := rules.logic(form):
        return Binding(
            u64, tuple(_load_bits if dtype else None for dtype in arithmetic.loads), _combiner(logic), _store_bits
        )
    loads = tuple(_loader(dtype.bits) if dtype else None for dtype in arithmetic.loads)
    store = _store_mask if arithmetic.store.bits == 1 else _storer(arithmetic.store.bits)
    depends, cancels = arithmetic.depends(np.uint8), rules.cancels_sources(form)
    return Binding(u8, loads, _unless_cancelled(depends, cancels) if cancels else depends, store)
