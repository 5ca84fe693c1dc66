"""Published measurements of single instructions, each with the microbenchmark that it is taken to come from.

Few sources give their method. The 910B1's tables are read as streams (MTE2 and MTE3 with two buffers, and loads from
HBM), and the 910B3's as single instructions that hit in L2: that is what their intercepts show.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from davsim.base.errors import FileError
from davsim.base.files import PathLike
from davsim.isa.davinci.c220.target import TARGET
from davsim.isa.davinci.calibration.fitting import Experiment
from davsim.isa.davinci.calibration.tables import Line, read_table
from davsim.isa.davinci.calibration.trials import Bench, Call, Trial, transfer
from davsim.isa.davinci.common.chip import Chip
from davsim.isa.davinci.common.hardware import GM, L0A, L0B, L0C, L1, SPACES, UB, M, V
from davsim.isa.davinci.generation import load_chip
from davsim.isa.model.records import WRITE, Op
from davsim.isa.numerics import dtypes
from davsim.isa.targets import chip_names, declared_instructions

_BUILT_IN = Path(__file__).parent / "figures.csv"
_OTHER_CHIP_WEIGHT = 0.02
_NAMES = {"vectordup": "vector_dup", "vmrgsort": "vmrgsort4", "vconvdeq": "vconv_deq", "vconvvdeq": "vconv_vdeqs162b8l"}
_ROWS = 128
"""Of a matrix whose size alone is given."""
_LARGEST = 1 << 24

Terms = tuple[tuple[float, Trial], ...]
"""A figure is the sum of these trials' cycles, each times its factor."""


@dataclass(frozen=True)
class Point:
    chip: str
    kind: str
    instruction: str
    table: tuple[str, ...]
    """Equal for points that differ only in size."""
    cycles: float
    terms: Terms
    """Empty if the figure takes a whole kernel to reproduce."""


def read_points(path: PathLike | None, chip: Chip) -> list[Point]:
    """Those measured on silicon. A time is turned into cycles by its own chip's clock, or else by `chip`'s."""
    path = path or _BUILT_IN
    lines = read_table(path, ("quantity",), "a table of calibration figures")
    points = [_point(line, chip) for line in lines if line.text("measured_on").lower() in ("", "silicon")]
    if not any(point.terms for point in points):
        raise FileError(f"{path}: it has no figure that davsim can reproduce")
    return points


@cache
def _clock_mhz(name: str) -> float | None:
    return load_chip(name).clock_mhz if name in chip_names() else None


def _point(line: Line, chip: Chip) -> Point:
    name, kind, instruction = line.text("chip").upper(), line.text("kind").lower(), line.text("instruction").lower()
    clock_mhz, value, unit = _clock_mhz(name) or chip.clock_mhz, line.number("value"), line.text("unit").lower()
    if not value or unit not in ("cycles", "ns", "us", "b/cycle"):
        raise FileError(f"{line.place}: a figure needs a positive value, and a unit of cycles, ns, us or B/cycle")
    cycles = 1 / value if unit == "b/cycle" else value * {"cycles": 1, "ns": clock_mhz / 1000, "us": clock_mhz}[unit]
    given = {
        key.strip(): text.strip() for key, _, text in (p.partition("=") for p in line.text("params").lower().split(";"))
    }
    figure = _Figure(line.place, name, instruction, line.text("dtype").lower(), line.text("quantity").lower(), given)
    table = (name, instruction, figure.dtype, figure.quantity)
    return Point(name, kind, instruction, table, cycles, _BUILDERS[kind](figure) if kind in _BUILDERS else ())


@dataclass(frozen=True)
class _Figure:
    place: str
    chip: str
    instruction: str
    dtype: str
    quantity: str
    given: dict[str, str]

    def count(self, name: str, default: int | None = None) -> int:
        text = self.given.get(name, str(default))
        if not (text.isascii() and text.isdigit() and len(text) < 9 and 0 < int(text) <= _LARGEST):
            raise FileError(f"{self.place}: params needs {name}=N, with N from 1 to {_LARGEST:,}")
        return int(text)

    def mode(self, on_b1: str) -> str:
        mode = self.given.get("mode", "")
        return mode if mode in ("stream", "paired", "isolated") else on_b1 if self.chip == "910B1" else "isolated"


def _line_terms(quantity: str, small: Trial, double: Trial, units: int) -> Terms:
    """A line's intercept or slope, from a trial of `units` and one of twice as many."""
    return ((2, small), (-1, double)) if quantity == "fixed_cycles" else ((-1 / units, small), (1 / units, double))


def _op(name: str, dtype: str) -> Op | None:
    """The form whose first source, and target if it is given, have these types."""
    wanted = [word.replace("fp", "f").replace("uint", "u").replace("int", "i") for word in dtype.split("/")]
    name, ranked = _NAMES.get(name, name), []
    for full_name, instruction in declared_instructions(TARGET).items():
        for form in instruction.forms() if name in (full_name, full_name.partition("_")[0]) else ():
            found = [form.types[key] for key in ("a", "src0", "src", "dst") if key in form.types] or [dtypes.void]
            alike = found[0].bits == dtypes.BY_NAME.get(wanted[0], dtypes.void).bits
            ranked.append(((found[0].name == wanted[0], alike, found[-1].name == wanted[-1], -len(full_name)), form.op))
    return max(ranked, key=lambda item: item[0])[1] if ranked else None


def _vector_call(op: Op, repeats: int, written_bytes: int, target: int) -> Call:
    """The sources share their bank groups, as the sources of most kernels do."""
    operands = {"dst": target, "src1": 0x4000, "repeat": repeats, "mask_low": -1, "mask_high": -1}
    operands |= {f"{name}_{unit}": n for name in ("dst", "src0", "src1") for unit, n in (("block", 1), ("repeat", 8))}
    return Call(op, V, operands, ((UB, WRITE, repeats * written_bytes, 1),))


def _vector(figure: _Figure) -> Terms:
    op = _op(figure.instruction, figure.dtype)
    if op is None:
        return ()
    # A merge writes four lists: of `block_len` words each, or else of one element.
    written = 16 * figure.count("block_len", 2) if op.name == "vmrgsort4" else 256
    if figure.quantity == "cycles_per_instruction":
        repeats = figure.count("repeats" if "repeats" in figure.given else "repeat")
        return ((1, Trial((_vector_call(op, repeats, written, 0x10000),), figure.mode("stream"))),)
    small, double = (Trial((_vector_call(op, repeats, written, 0x8000),), "barriers") for repeats in (16, 32))
    return _line_terms(figure.quantity, small, double, 16)


def _api(figure: _Figure) -> Terms:
    """Ascend C calls in a loop, where the compiler puts a barrier after each."""
    ops = [_op(f"v{name}", figure.dtype) for name in figure.instruction.split("+")]
    repeats = -(-figure.count("elements") // (128 if figure.dtype == "fp16" else 64))
    calls = tuple(_vector_call(op, repeats, 256, 0x8000) for op in ops if op)
    mode = "barriers" if figure.quantity.startswith("elapsed") else "isolated"
    return ((1, Trial(calls, mode)),) if len(calls) == len(ops) else ()


def _cube(figure: _Figure) -> Terms:
    op = _op("mad", figure.dtype)
    shape = {name: figure.count(name) for name in "mkn"}
    return ((1, Trial((Call(op, M, shape),), figure.mode("stream"))),) if op else ()


def _dma(figure: _Figure) -> Terms:
    if figure.given.get("form") == "fit":
        return _fitted_dma(figure)
    if figure.quantity == "cycles_per_tile":
        each = figure.count("instructions") // 2
        loads = (transfer(L1, space, figure.count(key) // each) for space, key in ((L0A, "bytes_a"), (L0B, "bytes_b")))
        return ((1, Trial(tuple(load for load in loads for _ in range(each)), "isolated")),)
    if figure.quantity == "cycles_per_pair":
        return ((1, Trial((transfer(GM, L1, 2 * _ROWS, _ROWS),) * 2, "isolated")),)
    source, _, target, *change = (*figure.instruction.upper().split("_"), "", "")
    if source not in SPACES or target not in SPACES:
        return ()
    ends, size = (SPACES.index(source), SPACES.index(target)), figure.count("bytes")
    runs = _ROWS if change[0] and ends[0] == GM and size % _ROWS == 0 else 1
    mode = figure.mode("paired" if GM in ends and ends[0] != L0C else "stream")
    if "mode" not in figure.given and figure.quantity == "cycles_per_instruction":
        has_barriers = {"concurrent_store", "concurrent_load", "same_dst"} & figure.given.keys()
        mode = "isolated" if has_barriers else "stream"
    warm = figure.chip != "910B1" and "footprint_mib" not in figure.given
    return ((1, Trial((transfer(*ends, size // runs, runs),), mode, warm, figure.count("cores", 1))),)


def _fitted_dma(figure: _Figure) -> Terms:
    ends = {"l1_to_l0a": (L1, L0A), "l1_to_l0b": (L1, L0B), "l0c_drain": (L0C, GM)}.get(figure.instruction)
    if ends is None:
        return ()
    # These were measured through PTO, which extracts tiles with img2col.
    sizes = {"min_cycles_per_row": (128,), "cycles_per_row_per_extra_pass": (384, 256)}.get(figure.quantity, (512,))
    terms: Terms = ()
    # A row of 384 B takes two passes more than one of 256 B.
    for share, size in zip((0.5, -0.5) if len(sizes) > 1 else (1,), sizes, strict=True):
        small, double = (Trial((transfer(*ends, size, runs, "img2col"),), "isolated") for runs in (64, 128))
        line = _line_terms(figure.quantity, small, double, 64 * (size if figure.quantity == "bandwidth" else 1))
        terms += tuple((share * factor, trial) for factor, trial in line)
    return terms


def _launch(figure: _Figure) -> Terms:
    return ((1, Trial((), "launch")),) if figure.instruction == "task_minus_core_time" else ()


_BUILDERS = {"vector": _vector, "api": _api, "cube": _cube, "dma": _dma, "launch": _launch}


def experiment_of(points: Sequence[Point], chip_name: str) -> Experiment:
    """Another chip's points settle only what this chip's own leave open."""
    bench = Bench([trial for point in points for _, trial in point.terms])
    factors = np.array([factor for point in points for factor, _ in point.terms])
    starts = np.cumsum([0, *(len(point.terms) for point in points)])[:-1]
    measured = np.array([point.cycles for point in points])
    weights = np.array([1 if point.chip == chip_name.upper() else _OTHER_CHIP_WEIGHT for point in points])
    return Experiment(lambda chip: np.add.reduceat(bench.cycles(chip) * factors, starts), measured, weights, measured)


def experiments_of(points: Sequence[Point], chip_name: str) -> list[Experiment]:
    """One for each instruction, so that moving a parameter reruns only what it bears on."""
    groups: dict[str, list[Point]] = {}
    for point in points:
        if point.terms:
            groups.setdefault(point.instruction, []).append(point)
    return [experiment_of(group, chip_name) for group in groups.values()]
