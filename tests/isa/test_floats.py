"""The rounding and elementary functions that all instructions share, against numpy and exact fractions."""

import ml_dtypes
import numpy as np
import pytest

from davsim.base.jit import jit
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import bf16, f16, f32
from support.intrinsics.vectors import round_to_float

EVERY_SHORT = np.arange(1 << 16).astype(np.int16)


def mapped(function, values, dtype, *rest):
    @jit
    def apply(values, out, rest):
        for i in range(len(values)):
            out[i] = function(values[i], *rest)

    out = np.empty(len(values), dtype)
    apply(values, out, rest)
    return out


def assert_same(actual, expected):
    """Bit for bit, but for which NaN it is."""
    actual, expected = (values.astype(np.float64) for values in (actual, expected))
    np.testing.assert_array_equal(actual, expected)
    assert np.all((np.signbit(actual) == np.signbit(expected)) | np.isnan(expected))


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


def around_the_ties(short):
    """Every value of a 16-bit type, every point halfway between two, and the floats on each side of those."""
    values = np.sort(EVERY_SHORT.view(short).astype(np.float64))
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2, [65520.0, -65520.0]]).astype(np.float32)
    return np.concatenate([points, *(np.nextafter(points, np.float32(side)) for side in (np.inf, -np.inf))])


@pytest.mark.parametrize(
    ("short", "widen", "narrow"),
    [
        (np.float16, floats.half_to_float, floats.float_to_half),
        (ml_dtypes.bfloat16, floats.bfloat_to_float, floats.float_to_bfloat),
    ],
)
def test_sixteen_bit_formats(short, widen, narrow):
    wide = mapped(widen, EVERY_SHORT, np.float32)
    assert_same(wide, EVERY_SHORT.view(short))
    np.testing.assert_array_equal(mapped(narrow, wide, np.int16), EVERY_SHORT)
    points = around_the_ties(short)
    assert_same(mapped(narrow, points, np.int16).view(short), points.astype(short))


@pytest.mark.parametrize("dtype", [f16, bf16, f32])
@pytest.mark.parametrize(("mode", "letter"), list(enumerate("rafczo")))
def test_directed_rounding(dtype, mode, letter):
    rng = np.random.default_rng(0)
    points = rng.choice(around_the_ties(np.float16 if dtype is f16 else ml_dtypes.bfloat16), 300).astype(np.float64)
    points = np.concatenate([points, points * (1 + 2.0**-24), [0.0, -0.0, np.inf, 65520.0, 1e39, -1e39, 1e-46]])
    expected = np.array([round_to_float(value, dtype, letter) for value in points.tolist()])
    assert_same(mapped(floats.round_to_format, points, np.float64, floats.FORMATS[dtype], mode), expected)


@pytest.mark.parametrize(("function", "reference"), [(floats.exp, np.exp), (floats.log, np.log)])
def test_elementary_functions(function, reference):
    rng = np.random.default_rng(0)
    points = np.concatenate([EVERY_SHORT.view(np.float16), np.frombuffer(rng.bytes(1 << 18), np.float32)]).astype(
        np.float64
    )
    points = points[~((points > 709) & (points < 710))]  # Far beyond any f32, exp overflows a little early.
    np.testing.assert_allclose(mapped(function, points, np.float64), reference(points), rtol=1e-13, atol=1e-300)
