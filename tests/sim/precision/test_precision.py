"""Planted faults: each must get its verdict, and a rounding fault must have its own line ranked first."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import davsim

SOURCE = Path(__file__).parent / "planted.cpp"
TEXT = SOURCE.read_text()
FAULTS = TEXT.partition("enum Fault {")[2].partition("}")[0].replace(",", " ").split()


@cache
def kernel():
    return davsim.compile(SOURCE)


def line_of(mark):
    [line] = [number for number, text in enumerate(TEXT.splitlines(), 1) if mark in text.partition("; ")[2].split()]
    return line


def long_sum(x, y):
    return 64 * (x * y).sum(axis=0) / 8


# The ranges of x and y, and the golden.
CASES = {
    "LONG_SUM": ((0.5, 1), (0.5, 1), long_sum),
    "SHORT_SUM": ((0.5, 1), (0.5, 1), long_sum),
    "THROUGH_SCALAR": ((0.5, 1), (0.5, 1), lambda x, y: y[0] * 1000 / (8 * long_sum(x, y)[0]) / 8),
    "SCALAR_COPY": ((0.5, 1), (0.5, 1), lambda x, y: np.full(128, long_sum(x, y)[0])),
    "SCALAR_SUM": ((0, 1), (0, 1), lambda x, y: np.pad(x.reshape(-1, 16).sum(axis=0), (0, 112))),
    "EXP_OVERFLOW": ((0, 7), (0, 7), lambda x, y: np.exp(x + y)[0] / np.exp(x + y)[:4].sum(axis=0)),
    "VARIANCE": ((19, 21), (0, 1), lambda x, y: x[:4].var(axis=0)),
    "SQUARE_OVERFLOW": ((100, 400), (0, 1), lambda x, y: x[0] / np.sqrt(x[0] ** 2 + y[0])),
    "UNDERFLOW": ((1e-4, 1e-3), (1e-4, 1e-3), lambda x, y: np.sqrt(3 * x[0] * y[0])),
    "NARROW_MIDDLE": ((0, 1), (0, 1), lambda x, y: np.exp(9.1 * x[0])),
    "SATURATION": ((10, 20), (8, 8), lambda x, y: np.rint(x[0] * y[0])),
    "QUANTISED": ((0, 9), (0, 1), lambda x, y: np.floor(x[0])),
    "CEILING": ((-9, 9), (0, 1), lambda x, y: np.floor(x[0])),
    "BIASED": ((1, 2), (0, 1), lambda x, y: 1.25 * x[0]),
    "ROOT": ((0.1, 0.5), (0, 1), lambda x, y: np.sqrt(x[0])),
    "RECIPROCAL": ((0.1, 0.5), (0, 1), lambda x, y: 1 / x[0]),
    "INVERSE_ROOT": ((0.1, 0.5), (0, 1), lambda x, y: x[0] ** -0.5),
    "TRANSPOSED": ((-1, 1), (0, 1), lambda x, y: x[:2].reshape(16, 16)),
}


def run(fault, block_dim=1, case=None):
    x_range, y_range, formula = case or CASES.get(fault, ((-1, 1), (-1, 1), np.add))
    random = np.random.default_rng(0)
    x, y = (random.uniform(*bounds, (64, 128)).astype(np.float16) for bounds in (x_range, y_range))
    golden = formula(x.astype(float), y.astype(float))
    z = davsim.output(golden.shape, np.float16)
    result = kernel().run(x, y, z, FAULTS.index(fault), block_dim=block_dim, precision=True, timing=False, check=False)
    return result.precision, z, golden


@pytest.mark.parametrize(
    ("fault", "event", "advice"),
    [
        ("LONG_SUM", None, "accumulate in fp32"),
        ("EXP_OVERFLOW", "overflow", "subtract the maximum"),
        ("VARIANCE", "cancellation", "subtract the mean"),
        ("SQUARE_OVERFLOW", "overflow", "scale the operands down"),
        ("UNDERFLOW", "underflow", "too small for f16"),
        ("NARROW_MIDDLE", None, "wider than bf16"),
        ("SATURATION", "saturation", "clamped"),
        ("QUANTISED", None, "in fp32"),
        ("THROUGH_SCALAR", None, "accumulate in fp32"),
    ],
)
def test_rounding_faults(fault, event, advice):
    precision, z, golden = run(fault)
    diagnosis = precision.diagnose(z, golden)
    assert diagnosis.verdict == "rounding"
    assert diagnosis.lines[0].line == line_of(fault)
    assert advice in diagnosis.advice
    assert event is None or getattr(diagnosis.lines[0], event) > 0
    assert f"1. planted.cpp:{line_of(fault)}" in str(diagnosis)
    json.dumps(diagnosis.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("fault", "pattern", "maker"),
    [
        ("LOST_TAIL", "tail only: the last 48 of every 2048", None),
        ("WRONG_STRIDE", "nearly every element, from 128 on", "WRONG_STRIDE"),
        ("ONE_CORE", "one core: only elements written by vector core 2", "WRONG_STRIDE"),
        ("TRANSPOSED", "transposed", None),
        ("WRONG_SCALE", "1.03125 times the golden", None),
        ("HALF_MASK", "tail only: the last 64 elements of every row", None),
        ("SHORT_SUM", "0.875 times the golden", None),
    ],
)
def test_logic_faults(fault, pattern, maker):
    precision, z, golden = run(fault, block_dim=4)
    diagnosis = precision.diagnose(z, golden)
    assert diagnosis.verdict == "logic"
    assert pattern in diagnosis.pattern
    assert diagnosis.lines[0].line == line_of("STORE")
    assert maker is None or diagnosis.lines[1].line == line_of(maker)
    assert f"vector core {2 if fault == 'ONE_CORE' else 0}" in diagnosis.notes[0]


def test_a_rounding_mode():
    precision, z, golden = run("CEILING")
    diagnosis = precision.diagnose(z, golden)
    assert (diagnosis.verdict, diagnosis.lines[0].line) == ("rounding-mode", line_of("CEILING"))
    assert "matches with vconv_f162s8f (down);" in diagnosis.advice


def test_a_biased_narrowing_is_rounding_that_another_mode_cures():
    precision, z, golden = run("BIASED")
    diagnosis = precision.diagnose(z, golden, standard="exact")
    assert (diagnosis.verdict, diagnosis.lines[0].line) == ("rounding", line_of("BIASED"))
    assert "vconv_f322f16r" in diagnosis.advice


def test_lines_that_were_exact_are_not_charged():
    precision, _, _ = run("LONG_SUM")
    assert [line.instruction for line in precision.lines] == ["vadd", "vmul"]


def test_a_pass_that_depends_on_a_bounded_result():
    precision, z, golden = run("ROOT")
    [note] = precision.diagnose(z, golden, standard="exact").notes
    assert f"only bounded on hardware: it fails with vsqrt at planted.cpp:{line_of('ROOT')}" in note
    assert "also passes" in precision.diagnose(z, golden, rtol=2**-9).notes[0]


@pytest.mark.parametrize(("fault", "instruction"), [("RECIPROCAL", "vrec"), ("INVERSE_ROOT", "vrsqrt")])
def test_a_pass_that_depends_on_an_approximation(fault, instruction):
    precision, z, golden = run(fault)
    diagnosis = precision.diagnose(z, golden, rtol=1e-3)
    [line] = diagnosis.lines
    assert (diagnosis.verdict, line.instruction, line.line) == ("estimate", instruction, line_of(fault))
    assert "also passes" in precision.diagnose(z, golden, rtol=5e-3).notes[0]


def test_an_output_that_program_order_does_not_give_is_not_put_down_to_rounding():
    precision, z, golden = run("NONE")
    z[3] = 0
    assert "depends on the schedule" in precision.diagnose(z, golden).message


def test_an_exponential_that_overflows_the_shadow_too():
    def stable(x, y):
        terms = np.exp(x[:4] + y[:4] - (x + y)[:4].max(axis=0))
        return terms[0] / terms.sum(axis=0)

    precision, z, golden = run("EXP_OVERFLOW", case=((0, 600), (0, 600), stable))
    diagnosis = precision.diagnose(z, golden)
    assert (diagnosis.verdict, diagnosis.lines[0].line) == ("rounding", line_of("EXP_OVERFLOW"))


def test_a_shadow_survives_a_scalar_copy_but_scalar_arithmetic_is_admitted_to_be_unseen():
    precision, z, golden = run("SCALAR_COPY")
    np.testing.assert_allclose(precision.shadow(z), golden, rtol=1e-10)
    precision, z, golden = run("SCALAR_SUM")
    assert "not redone in float64" in precision.diagnose(z, golden).notes[-1]


def test_counts_and_the_first_nan():
    precision, z, golden = run("EXP_OVERFLOW")
    x, y = np.random.default_rng(0).uniform(0, 7, (2, 64, 128)).astype(np.float16)
    assert precision.lines[0].overflow == np.count_nonzero(np.exp((x + y).astype(float)) >= 65520)
    assert [line.instruction for line in precision.lines if line.first_nan] == ["vdiv"]
    np.testing.assert_allclose(precision.shadow(z), golden, rtol=1e-10)


def test_a_correct_kernel_is_ranked_too_and_its_arrays_are_left_alone():
    precision, z, golden = run("NONE")
    before = z.copy()
    [line] = precision.lines
    assert line.instruction == "vadd"
    assert 0 < line.error < 2**-11
    assert "vadd f16" in str(precision)
    assert line.advice == "none: no f16 output can be much closer"
    assert precision.diagnose(z.ravel(), golden.ravel()).verdict == "match"
    np.testing.assert_array_equal(z, before)
    with pytest.raises(davsim.ArgumentError, match="an array that the kernel was given"):
        precision.diagnose(before, golden)
