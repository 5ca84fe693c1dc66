import json

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from davsim.base.errors import ArgumentError
from davsim.golden.compare import compare
from davsim.golden.formats import encoding_named, format_of
from davsim.golden.sizes import typical_size
from davsim.golden.standards import STANDARDS

BF16 = ml_dtypes.bfloat16
FLOATS = [np.float16, BF16, np.float32]
GOLDEN = np.random.default_rng(0).normal(size=4000)


def unwritten(count, dtype):
    return np.full(4 * count, 0x7FF5, np.uint16).view(dtype)[:count].copy()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("standard", sorted(set(STANDARDS) - {"akg", "double-thousandth", "double-ten-thousandth"}))
def test_a_correctly_rounded_output_passes_and_a_scaled_one_fails(standard, dtype):
    assert compare(GOLDEN.astype(dtype), GOLDEN, standard=standard).ok
    assert not compare((GOLDEN * 1.05).astype(dtype), GOLDEN, standard=standard).ok


@pytest.mark.parametrize("standard", STANDARDS)
@pytest.mark.parametrize("spoil", [np.nan, np.inf, unwritten(1, np.float16)[0]])
def test_one_special_element_fails_every_standard(standard, spoil):
    actual = GOLDEN.astype(np.float16)
    expected = actual.copy()
    assert compare(actual, expected, standard=standard).ok
    actual[7] = spoil
    comparison = compare(actual, expected, standard=standard)
    assert not comparison.ok
    assert "[7]: got" in str(comparison)
    json.dumps(comparison.to_dict(), allow_nan=False)


@pytest.mark.parametrize("dtype", [*FLOATS, np.float64, np.complex64])
def test_unwritten_output_fails_even_against_nan(dtype):
    actual, expected = unwritten(4, dtype), np.array([1, np.nan, np.nan, np.nan]).astype(dtype)
    actual[0] = 1
    assert compare(expected, expected).ok
    assert compare(actual, expected).unwritten == 3
    assert "as in the golden" not in str(compare(actual, np.ones(4, dtype)))
    assert not compare(actual, actual).ok
    with np.errstate(invalid="ignore"):
        assert not compare(actual.astype(np.complex128), expected.astype(np.complex128)).ok


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.int16, np.uint32, np.int64])
def test_unwritten_integers_are_named(dtype):
    assert "8 left unwritten, the first at [0]" in str(compare(unwritten(8, dtype), np.ones(8, dtype)))


def test_an_integer_may_equal_the_pattern():
    assert compare(np.int16([0x7FF5, 1]), [0x7FF5, 1]).ok


def test_a_golden_of_nothing_but_nan_checks_nothing():
    assert "nothing was checked" in str(compare(np.full(3, np.nan), np.full(3, np.nan)))
    assert not compare([1, np.nan], [1, np.nan], standard="akg").ok


def test_the_derived_tolerance_follows_the_size_of_the_golden():
    small = np.abs(GOLDEN) * 1e-4
    assert compare(small.astype(np.float16), small).ok
    assert not compare(np.zeros(len(small), np.float16), small).ok
    masked = np.where(np.arange(len(GOLDEN)) % 10 == 0, -1e30, GOLDEN)
    assert not compare((masked + 0.01).astype(np.float32), masked).ok


def test_the_derived_tolerance_allows_sums_that_cancel():
    terms = np.random.default_rng(1).normal(size=(2048, 500)).astype(np.float32)
    assert compare(np.cumsum(terms, axis=0)[-1], terms.sum(axis=0, dtype=np.float64)).ok


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(64, 64), (70_000, 5), (5, 300), (4096,), (4, 4, 32)])
def test_no_fault_hides_beside_large_values(shape, dtype):
    small = np.random.default_rng(2).normal(size=shape)
    position, column = np.arange(small.size).reshape(shape), np.indices(shape)[-1]
    for large in (position % 2 == 0, position % 16 != 0, column == 0, column != 1 if len(shape) > 1 else column > 9):
        for size in (30, -3e4) if np.count_nonzero(~large) > 100 else (-3e4,):
            golden = np.where(large, size, small)
            assert compare(golden.astype(dtype), golden).ok
            assert not compare(np.where(large, size, 1.1 * small).astype(dtype), golden).ok
    leaky = np.where(small < 0, small / 1000, small)
    assert not compare(np.maximum(leaky, 0).astype(dtype), leaky).ok
    probabilities = np.exp(3 * small) / np.exp(3 * small).max()
    assert not compare(np.where(probabilities < 1e-3, 0, probabilities).astype(dtype), probabilities).ok


def test_a_golden_of_zero_does_not_hide_behind_a_mask():
    mask = np.triu(np.full((64, 64), -1e9), 1)
    assert not compare((mask + 0.5).astype(np.float32), mask).ok


@pytest.mark.parametrize("slope", [1, 0.01, 0])
def test_a_product_passes_by_its_values_alone(slope):
    for seed in range(5):
        a, b = np.random.default_rng(seed).normal(size=(2, 256, 1024)).astype(np.float32)
        got, wanted = a @ b.T, a.astype(float) @ b.astype(float).T
        assert compare(np.where(got < 0, np.float32(slope) * got, got), np.where(wanted < 0, slope * wanted, wanted)).ok


def test_a_narrow_golden_is_named_and_loosens_nothing():
    comparison = compare((GOLDEN * 1.0005).astype(np.float32), GOLDEN.astype(np.float16))
    assert not comparison.ok
    assert "the golden is float16, which is too coarse" in str(comparison)


@given(st.lists(st.floats(1e-3, 60), min_size=1, max_size=50), st.integers(0, 200))
def test_the_typical_size_is_the_upper_quartile_whatever_the_mask(sizes, masked):
    values = np.array([*sizes, 0, *[-1e9] * masked])
    assert typical_size(values) == pytest.approx(np.quantile(sizes, 0.75, method="lower"), rel=0.0626)


def test_the_derived_tolerance_widens_to_the_references_own_error_but_not_without_limit():
    noisy = (GOLDEN * 1.001).astype(np.float32)
    assert not compare(noisy, GOLDEN).ok
    assert "reference's own rounding" in compare(noisy, GOLDEN, benchmark=GOLDEN * 0.999).tolerance
    assert compare(noisy, GOLDEN, benchmark=GOLDEN * 0.999).ok
    assert not compare((GOLDEN * 1.5).astype(np.float32), GOLDEN, benchmark=GOLDEN * 0.1).ok


def test_integers():
    assert not compare(np.int64([2**62 + 1]), np.int64([2**62])).ok
    assert not compare(np.uint8([255]), np.int8([-1])).ok
    assert compare(np.int32([3, -4]), [3.0, -4.0]).ok
    assert compare(np.int8([3, 4]), [3.4, 3.4]).ok
    assert compare(np.int8([5, 4]), [3.4, 3.0]).mismatches == 2
    assert compare(np.int8([5]), np.int8([4]), atol=1).ok


def test_overflow_matches_the_infinity_that_the_golden_rounds_to():
    assert compare(np.float16([np.inf, -np.inf]), [7e4, -np.inf]).ok
    assert not compare(np.float16([np.inf]), [6e4]).ok
    assert not compare(np.float16([65504]), [np.inf]).ok


@pytest.mark.parametrize(
    ("standard", "count", "size", "ok"),
    [
        ("akg", 1, 0.0019, True),
        ("akg", 1, 0.003, False),
        ("mere-mare", 10, 0.009, True),
        ("mere-mare", 1, 0.011, False),
        ("mere-mare", 2000, 0.003, False),
        ("mixed", 40, 0.09, True),
        ("mixed", 41, 0.09, False),
        ("mixed", 1, 0.11, False),
        ("double-thousandth", 3, 5, True),
        ("double-thousandth", 4, 0.002, False),
        ("ulp", 4000, 2**-10, True),
        ("ulp", 4, 2**-9, False),
        ("exact", 1, 2**-10, False),
    ],
)
def test_the_limits_of_each_standard(standard, count, size, ok):
    actual = np.ones(4000, np.float16)
    actual[:count] += size
    assert compare(actual, np.ones(4000), standard=standard).ok == ok


@pytest.mark.parametrize(("ratio", "passed"), [(1.1, 3), (1.4, 2), (1.9, 1), (2.1, 0)])
def test_dual_levels(ratio, passed):
    golden = 1 + np.abs(GOLDEN)
    actual, benchmark = (golden * (1 + ratio * 1e-4)).astype(np.float32), golden * (1 - 1e-4)
    levels = [compare(actual, golden, benchmark=benchmark, standard=f"dual-l{level}").ok for level in range(3)]
    assert levels == [level < passed for level in range(3)]


def test_shapes_are_never_broadcast():
    comparison = compare(np.zeros((4, 1), np.float16), np.zeros(4))
    assert not comparison.ok
    assert "float16 (4, 1)" in str(comparison)
    assert "float64 (4,)" in str(comparison)
    assert compare(np.float32([2]), 2.0).ok
    assert compare(np.zeros(0), np.zeros(0)).ok


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"standard": "mixd"}, "did you mean 'mixed'"),
        ({"standard": "akg", "rtol": 1}, "not both"),
        ({"rtol": -1}, "rtol must be"),
        ({"atol": float("nan")}, "atol must be"),
        ({"dtype": "hifloat88"}, "did you mean 'hifloat8'"),
        ({"benchmark": [1, 2]}, "benchmark has shape"),
        ({"benchmark": "x"}, "array of numbers"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ArgumentError, match=message):
        compare([1.0], [1.0], **options)


@pytest.mark.parametrize(
    ("dtype", "codes", "values"),
    [
        ("fp8_e4m3", [0x38, 0xC0, 0x7E, 0x01], [1, -2, 448, 2**-9]),
        ("fp8_e5m2", [0x3C, 0x7B, 0xFC], [1, 57344, -np.inf]),
        (
            "hifloat8",
            [0x08, 0x09, 0x10, 0x18, 0x6E, 0xEF, 0x01, 0x80],
            [1, 1.125, 2, 0.5, 2**15, -np.inf, 2**-22, np.nan],
        ),
        ("fp4_e2m1", [0x71, 0x2F], [0.5, 6, -6, 1]),
        ("fp4_e1m2", [0x71, 0x4F], [0.25, 1.75, -1.75, 1]),
        ("int4", [0x8F, 0x07], [-1, -8, 7, 0]),
    ],
)
def test_encodings(dtype, codes, values):
    assert compare(np.uint8(codes), values, dtype=dtype, standard="exact").ok
    assert compare(np.uint8(codes), np.uint8(codes), dtype=dtype).ok
    assert not compare(np.uint8(codes), np.negative(values), dtype=dtype).ok


def test_hifloat8_spacing_follows_its_values():
    encoding = encoding_named("hifloat8")
    values = np.unique(encoding.values[np.isfinite(encoding.values) & (encoding.values > 0)])
    assert len(values) == 126
    np.testing.assert_array_equal(encoding.format.ulp(values[:-1]), np.diff(values))


@given(st.floats(width=32, allow_nan=False), st.sampled_from([np.float16, BF16, ml_dtypes.float8_e5m2]))
def test_rounding_agrees_with_numpy(value, dtype):
    with np.errstate(over="ignore"):
        assert format_of(np.dtype(dtype)).rounded(np.float64([value])) == np.float32([value]).astype(dtype).astype(
            float
        )


class Tensor:
    """As much of a torch tensor as davsim looks at."""

    def __init__(self, array, device="cpu"):
        self.array, self.device, self.shape, self.dtype = array, device, array.shape, f"torch.{array.dtype}"

    def data_ptr(self):
        return self.array.ctypes.data

    def stride(self):
        return [stride // self.array.itemsize for stride in self.array.strides]


def test_torch_tensors():
    array = GOLDEN.astype(BF16).reshape(40, 100).T
    assert compare(Tensor(array), array, standard="exact").ok
    with pytest.raises(ArgumentError, match="actual is a tensor on npu:0"):
        compare(Tensor(array, "npu:0"), array)
