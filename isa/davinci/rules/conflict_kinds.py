"""Sorts the pairs of accesses that no flag or barrier orders into kinds."""

from collections.abc import Iterator, Sequence

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.common.hardware import FB, FRACTAL_ROWS, L0C, MTE1, MTE2, SPR, M, S, V
from davsim.isa.davinci.rules.operand_overlap import repeats_of
from davsim.isa.davinci.rules.vector_distance import repeats_apart
from davsim.isa.model.columns import op_test, operand_column
from davsim.isa.model.ordering import Leniency
from davsim.isa.model.records import WRITE, Stream
from davsim.isa.model.sites import Site

_SAFE_MAD_FRACTALS = 10
_COMPARE_MASK_BYTES = 16
_LONG_REPEATS = 16
_SHAPE = ("address", "size", "count", "stride", "outer_count", "outer_stride")

_MAD_CHAIN = Leniency("a mad of ten or more result fractals is done with each before the next mad reaches it", True)
_RAGGED_MAD_CHAIN = Leniency(
    "the manual's formula asks for a barrier here; it would not if partly filled fractals counted", False
)
_FRESH_MASK = Leniency("the vendor's libraries and samples always put a barrier after writing the compare mask", False)
_REGISTER = Leniency("the hardware interlocks result registers", True)
_LOADED = Leniency("the scalar unit has the loaded value before it issues the instruction", True)
_LONG_CHAIN = Leniency(
    "the manuals ask for a barrier here; PTO's compiler leaves it out after 16 or more repeats on the same bytes",
    False,
    only_in=("pto",),
)
_FRESH_TABLE = Leniency("the manual asks for a barrier here; the vendor's samples and PTO's tests leave it out", False)
_DISTANT = Leniency(
    "the manuals ask for a barrier here; PTO's own kernels leave it out where 16 or more repeats run in between",
    False,
    only_in=("pto",),
)
_SAME_LOAD = Leniency("the second only repeats the first, so their order does not matter", False)
_USED_LOAD = Leniency(
    "the load is finished first if its value is used in between, which the trace does not show", False
)


def conflict_kinds(
    stream: Stream, sites: Sequence[Site], conflicts: Array, facts: Facts
) -> Iterator[tuple[Array, Leniency]]:
    first, second = conflicts["first"], conflicts["second"]
    earlier, later = stream.accesses[conflicts["first_access"]], stream.accesses[conflicts["second_access"]]
    pipe, later_pipe = stream.rows["pipe"][first], stream.rows["pipe"][second]
    in_one_core = (stream.rows["core"][first] == stream.rows["core"][second]) & (first < second)
    in_one_core &= stream.rows["block"][first] == stream.rows["block"][second]
    in_one_pipe, after_write = in_one_core & (pipe == later_pipe), earlier["mode"] & WRITE != 0

    mads = in_one_pipe & (pipe == M) & (earlier["space"] == L0C)
    m, n = (operand_column(stream, first, name) / FRACTAL_ROWS for name in "mn")
    yield mads & (np.floor(m) * np.floor(n) >= _SAFE_MAD_FRACTALS), _MAD_CHAIN
    yield mads & (np.ceil(m) * np.ceil(n) >= _SAFE_MAD_FRACTALS), _RAGGED_MAD_CHAIN

    in_mask = (earlier["space"] == SPR) & (earlier["address"] < hardware.CMPMASK + _COMPARE_MASK_BYTES)
    fresh_mask = in_one_pipe & in_mask & (pipe == V) & after_write & (later["mode"] & WRITE == 0)
    yield fresh_mask & (not facts.interlocks_compare_mask), _FRESH_MASK
    # The vendor's libraries read this count straight after `vreducev2`, but wait before the other registers.
    interlocked = op_test(stream, second, lambda op: op.name == "get_rsvd_cnt")
    yield (earlier["space"] == SPR) & (in_one_pipe | (pipe == S) | interlocked), _REGISTER

    yield in_one_pipe & (earlier["space"] == FB) & after_write & (later["mode"] & WRITE == 0), _FRESH_TABLE

    reloads = in_one_pipe & (earlier["mode"] & later["mode"] & WRITE != 0) & np.isin(pipe, (MTE1, MTE2))
    reloads[reloads] = _are_alike(stream, first[reloads], second[reloads])
    yield reloads, _SAME_LOAD

    after_load = in_one_core & (pipe == S) & ~after_write
    site = stream.rows["site"][first]
    takes_scalar = op_test(stream, second, lambda op: any(info.role == "scalar" for info in op.operands))
    is_operand = np.array(["operand" in site.feeds for site in sites], bool)[site] & takes_scalar
    yield after_load & (is_operand | facts.finishes_scalar_loads), _LOADED
    yield after_load & np.array([site.steers or "operand" in site.feeds for site in sites], bool)[site], _USED_LOAD

    chains = in_one_pipe & (pipe == V) & after_write
    chains &= np.logical_and.reduce([earlier[name] == later[name] for name in _SHAPE])
    chains[chains] = repeats_of(stream, first[chains]) >= _LONG_REPEATS
    chains[chains] = _consumes(stream, second[chains], later[chains])
    yield chains, _LONG_CHAIN

    distant = in_one_pipe & (pipe == V)
    distant[distant] = repeats_apart(stream, conflicts[distant]) >= _LONG_REPEATS
    yield distant, _DISTANT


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
