"""Sorts the pairs of accesses that no flag or barrier orders: those that the hardware does, and kinds of race."""

from collections.abc import Iterator, Sequence

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.common.hardware import CMPMASK, FRACTAL_ROWS, L0C, MTE1, MTE2, REPEAT_BYTES, SPR, M, S, V
from davsim.isa.model.columns import op_test, operand_column
from davsim.isa.model.footprints import ends
from davsim.isa.model.ordering import IN_ORDER
from davsim.isa.model.records import WRITE, Stream
from davsim.isa.model.sites import Site

_SAFE_MAD_FRACTALS = 10
_COMPARE_MASK_BYTES = 16
_LONG_REPEATS = 16


def conflict_kinds(
    stream: Stream, sites: Sequence[Site], conflicts: Array, facts: Facts
) -> Iterator[tuple[Array, str]]:
    """See `Ordering.conflict_kinds`."""
    first, second = conflicts["first"], conflicts["second"]
    earlier, later = stream.accesses[conflicts["first_access"]], stream.accesses[conflicts["second_access"]]
    pipe, later_pipe = stream.rows["pipe"][first], stream.rows["pipe"][second]
    in_one_core = (stream.rows["core"][first] == stream.rows["core"][second]) & (first < second)
    in_one_core &= stream.rows["block"][first] == stream.rows["block"][second]
    in_one_pipe = in_one_core & (pipe == later_pipe)
    first_writes, second_writes = earlier["mode"] & WRITE != 0, later["mode"] & WRITE != 0

    # By the manual, a mad of ten or more result fractals is done with each before the next mad reaches it.
    mads = in_one_pipe & (pipe == M) & (earlier["space"] == L0C)
    m, n = (operand_column(stream, first, name) / FRACTAL_ROWS for name in "mn")
    yield mads & (np.floor(m) * np.floor(n) >= _SAFE_MAD_FRACTALS), IN_ORDER
    yield mads & (np.ceil(m) * np.ceil(n) >= _SAFE_MAD_FRACTALS), "ragged-mad-chain"

    in_register = earlier["space"] == SPR
    if not facts.interlocks_compare_mask:
        in_mask = in_register & (earlier["address"] < CMPMASK + _COMPARE_MASK_BYTES)
        yield in_one_pipe & in_mask & (pipe == V) & first_writes & ~second_writes, "fresh-compare-mask"
    # Result registers are interlocked within a pipe. The vendor's libraries read this count straight after
    # `vreducev2`, but wait before they read the other registers.
    reads_count = op_test(stream, second, lambda op: op.name == "get_rsvd_cnt")
    yield in_register & (in_one_pipe | (pipe == S) | reads_count), IN_ORDER

    reloads = in_one_pipe & first_writes & second_writes & np.isin(pipe, (MTE1, MTE2))
    reloads[reloads] = _are_alike(stream, first[reloads], second[reloads])
    yield reloads, "repeated-load"

    # The scalar unit has a loaded value before it issues an instruction that takes it.
    after_load = in_one_core & (pipe == S) & ~first_writes
    load_sites = stream.rows["site"][first]
    is_operand = np.array(["operand" in site.feeds for site in sites], bool)[load_sites]
    steers = np.array([site.steers for site in sites], bool)[load_sites]
    takes_scalar = op_test(stream, second, lambda op: any(info.role == "scalar" for info in op.operands))
    yield after_load & ((is_operand & takes_scalar) | facts.finishes_scalar_loads), IN_ORDER
    yield after_load & (is_operand | steers), "load-used-in-between"

    chains = in_one_pipe & (pipe == V) & first_writes
    chains[chains] = _consumes(stream, second[chains], later[chains])
    written = _stretches(stream, first[chains], earlier["operand"][chains])
    read = _stretches(stream, second[chains], later["operand"][chains])
    is_long = written[1] - written[0] > (_LONG_REPEATS - 1) * REPEAT_BYTES
    chains[chains] = is_long & (written == read).all(axis=0)
    yield chains, "long-vector-chain"


def _are_alike(stream: Stream, first: Array, second: Array) -> Array:
    """Whether each pair of rows is one instruction with the same operands."""
    ops, starts = stream.rows["op"], stream.rows["operand_start"]
    alike: Array = ops[first] == ops[second]
    counts = np.array([len(op.operands) for op in stream.ops])[ops[first]]
    for slot in range(counts.max(initial=0)):
        has = alike & (counts > slot)
        alike[has] = stream.operands[starts[first[has]] + slot] == stream.operands[starts[second[has]] + slot]
    return alike


def _consumes(stream: Stream, rows: Array, accesses: Array) -> Array:
    """Whether each access is a source of its row, or a destination that is one too. Multiply-adds do not count."""
    is_source = accesses["mode"] & WRITE == 0
    for source in ("src0", "src1"):
        is_source |= operand_column(stream, rows, "dst", -1) == operand_column(stream, rows, source, -2)
    return np.asarray(is_source & ~op_test(stream, rows, lambda op: op.name.startswith(("vmla", "vmadd"))))


def _stretches(stream: Stream, rows: Array, operands: Array) -> Array:
    """The starts and the ends of the bytes that one operand of each row touches. Both are 0 if the bytes have gaps."""
    first_access, counts = stream.rows["access_start"][rows], stream.rows["access_count"][rows]
    start = np.full(len(rows), np.iinfo(np.int64).max)
    end, total = np.zeros((2, len(rows)), np.int64)
    for index in range(counts.max(initial=0)):
        has = counts > index
        has[has] = stream.accesses["operand"][first_access[has] + index] == operands[has]
        accesses = stream.accesses[first_access[has] + index]
        start[has] = np.minimum(start[has], accesses["address"])
        end[has] = np.maximum(end[has], ends(accesses))
        total[has] += accesses["size"].astype(np.int64) * accesses["count"] * accesses["outer_count"]
    return np.where(end - start == total, [start, end], 0)
