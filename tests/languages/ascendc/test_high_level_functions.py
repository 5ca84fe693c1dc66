"""The element-wise high-level calls against float64, over the whole range of each type."""

import html
import math
import re

import numpy as np
import pytest

from support.high_level import Calls

CALLS = Calls("functions")
COUNT = 4001


def each(function):
    def guarded(value):
        try:
            return function(value)
        except (ValueError, OverflowError):
            return math.inf

    return np.vectorize(guarded, otypes=[float])


def digamma(x):
    a = np.where(x < 0, 1 - x, x)
    z = a + 30
    series = np.log(z) - 0.5 / z - 1 / (12 * z**2) + 1 / (120 * z**4) - sum(1 / (a + i) for i in range(30))
    return np.where(x < 0, series - np.pi / np.tan(np.pi * (x - np.rint(x))), series)


def swish(x, beta):
    return x / (1 + np.exp(-beta * x))


def gelu(x):
    return x / (1 + np.exp(-2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def faster_gelu_v2(x):
    return x * (np.sign(x) * (-0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2 + 0.5) + 0.5)


# The reference, the bound for float in units in the last place, and the magnitude below which errors are absolute.
TINY = 1e-30
FUNCTIONS = {
    "Floor": (np.floor, 0, 0),
    "Ceil": (np.ceil, 0, 0),
    "Trunc": (np.trunc, 0, 0),
    "Round": (np.rint, 0, 0),
    "Frac": (lambda x: x - np.trunc(x), 0, 0),
    "Sign": (np.sign, 0, 0),
    "Log": (np.log, 1, 0),
    "Log2": (np.log2, 2, 0),
    "Log10": (np.log10, 2, 0),
    "Sinh": (np.sinh, 4, 0),
    "Cosh": (np.cosh, 4, 0),
    "Tanh": (np.tanh, 4, 0),
    "Asinh": (np.arcsinh, 4, 0),
    "Acosh": (np.arccosh, 4, 0),
    "Atanh": (np.arctanh, 4, 0),
    "Sin": (np.sin, 4, 0),
    "Cos": (np.cos, 4, 0),
    "Tan": (np.tan, 6, 0),
    "Asin": (np.arcsin, 4, 0),
    "Acos": (np.arccos, 4, 0),
    "Atan": (np.arctan, 4, 0),
    "Erf": (each(math.erf), 4, 0),
    "Erfc": (each(math.erfc), 8, 0),
    "Lgamma": (each(math.lgamma), 16, 1),
    "Digamma": (digamma, 32, 1),
    "Sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 4, TINY),
    "Gelu": (gelu, 4, 1),
    "FasterGelu": (lambda x: swish(x, 1.702), 4, 1),
    "FasterGeluV2": (faster_gelu_v2, 4, 1),
}
# One formula serves both types, so half is compiled only for some.
IN_HALF = ("Floor", "Frac", "Sign", "Log10", "Cosh", "Tanh", "Tan", "Acos", "Erfc")
UNARY = {
    (name, dtype): CALLS.add(f"{name}(dst, a, work, n)", dtype)
    for name in FUNCTIONS
    for dtype in ("f4", "f2")[: 1 + (name in IN_HALF)]
}


def everywhere(dtype, seed=0, largest=math.inf):
    """Edge values, every magnitude, the usual range, and the neighbours of one and of multiples of a quarter turn."""
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    edges = [0, 0.5, 1, 1.5, 2, 2.5, 3, 10, 88.5, 89.2, info.smallest_subnormal, info.tiny, info.max, np.inf, np.nan]
    magnitudes = np.exp2(
        rng.uniform(math.log2(info.smallest_subnormal), math.log2(min(float(info.max), largest)), 1000)
    )
    near = [1 + np.exp2(-rng.uniform(1, 24, 200)) * rng.choice([-1, 1], 200), rng.integers(1, 40000, 300) * np.pi / 2]
    x = np.concatenate([edges, edges, magnitudes, *near, rng.uniform(0, 1, 800), rng.uniform(0, 12, COUNT)])[:COUNT]
    signs = rng.choice([-1, 1], COUNT)
    signs[: 2 * len(edges)] = np.repeat([1, -1], len(edges))
    return (np.where(np.isfinite(x) & (x > largest), 1, x) * signs).astype(dtype)


def assert_within(got, exact, ulps, floor=0):
    with np.errstate(all="ignore"):
        rounded = exact.astype(got.dtype)
        unit = np.spacing(np.minimum(np.maximum(abs(rounded), floor), np.finfo(got.dtype).max / 2).astype(got.dtype))
        error = np.where((got == rounded) | (np.isnan(got) & np.isnan(exact)), 0, abs(got - exact) / unit)
    worst = np.argmax(np.nan_to_num(error, nan=np.inf))
    assert (error <= ulps).all(), f"element {worst} is {got[worst]!r}, not {exact[worst]!r}: {error[worst]:.1f} ulps"


def exactly(function, *arrays):
    with np.errstate(all="ignore"):
        return function(*(array.astype(float) for array in arrays))


@pytest.mark.parametrize(("name", "dtype"), UNARY)
def test_a_function_is_accurate_everywhere(name, dtype):
    function, ulps, floor = FUNCTIONS[name]
    x = everywhere(dtype, largest=1e6 if name in ("Sin", "Cos", "Tan") else math.inf)
    if name in ("Digamma", "FasterGeluV2"):
        x[(x < 0) & (x == np.rint(x)) | (x == 0)] = -0.25  # Poles, where the references have no value.
    got = CALLS.run(UNARY[name, dtype], dtype, x, n=COUNT)
    assert_within(
        got[:COUNT],
        exactly(function, x),
        ulps if dtype == "f4" or name == "Log10" else min(ulps, 0.51),
        floor * (dtype == "f4"),
    )
    assert not got[COUNT:].any()


IN_TYPE = {
    name: CALLS.add(f"if (m) {name}<T, true>(dst, a, work, n); else {name}(dst, a, work, n)", "f2")
    for name in ("Sigmoid", "Gelu", "FasterGelu", "FasterGeluV2")
}


@pytest.mark.parametrize("name", IN_TYPE)
def test_an_activation_of_half_is_computed_in_half_unless_told_otherwise(name):
    x = np.random.default_rng(0).uniform(-8, 8, COUNT).astype("f2")
    exact = exactly(FUNCTIONS[name][0], x)
    got = CALLS.run(IN_TYPE[name], "f2", x, n=COUNT)[:COUNT]
    assert_within(got, exact, 3, floor=1)
    assert (got != exact.astype("f2")).mean() > 0.1
    if name != "Sigmoid":
        assert_within(CALLS.run(IN_TYPE[name], "f2", x, m=1, n=COUNT)[:COUNT], exact, 0.51, floor=2**-10)


def test_what_half_cannot_hold_shows_in_an_activation():
    assert CALLS.run(IN_TYPE["Sigmoid"], "f2", np.float16([-12]), n=1)[0] == 0
    assert np.isnan(CALLS.run(IN_TYPE["FasterGeluV2"], "f2", np.float16([0]), n=1)[0])


SERIES = {terms: CALLS.add(f"Exp<T, {terms}>(dst, a, work, n)") for terms in (1, 3, 12)}


@pytest.mark.parametrize("terms", SERIES)
def test_exp_is_as_exact_as_its_taylor_terms(terms):
    x = np.linspace(-20, 20, COUNT, dtype="f4")
    whole, fraction = np.divmod(x.astype(float), 1)
    series = sum(fraction**power / math.factorial(power) for power in range(terms + 1))
    assert_within(CALLS.run(SERIES[terms], "f4", x, n=COUNT)[:COUNT], np.exp(whole) * series, 4)


def test_sines_stay_in_range_beyond_their_domain():
    x = everywhere("f4", largest=1e38)
    assert (abs(CALLS.run(UNARY["Sin", "f4"], "f4", x, n=COUNT)[:COUNT][np.isfinite(x)]) <= 1).all()


FORMS = CALLS.add(
    """a.SetSize(n);
    if (m == 0) Tanh(dst, a, work, n);
    if (m == 1) Tanh<T, false>(dst, a, work);
    if (m == 2) Tanh(dst, a, n);
    if (m == 3) Tanh(dst, a);
    if (m == 4) SetMaskCount(), Tanh(b, a, n), Adds<T, false>(dst, b, T(0), MASK_PLACEHOLDER, 2, {})""",
    "f2",
)


@pytest.mark.parametrize("form", range(5))
@pytest.mark.parametrize("scratch", [1024, 1056, 16384])
def test_every_form_works_in_any_scratch_and_leaves_a_full_mask(form, scratch):
    x = np.linspace(-3, 3, 256, dtype="f2")
    assert_within(CALLS.run(FORMS, "f2", x, m=form, n=256, scratch=scratch)[:256], exactly(np.tanh, x), 0.51)


def test_a_count_of_zero_does_nothing():
    assert not CALLS.run(UNARY["Cosh", "f4"], "f4", n=0).any()


POWERS = {
    dtype: CALLS.add(
        """if (m == 0) Power(dst, a, b, work, n);
        if (m == 1) Power(dst, a, T(3), work, n);
        if (m == 2) Power(dst, T(-2), b, work, n)""",
        dtype,
    )
    for dtype in ("f4", "f2", "i4")
}


@pytest.mark.parametrize("form", range(3))
@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_powers_follow_c(dtype, form):
    a, b = everywhere(dtype), np.random.default_rng(1).uniform(-6, 6, COUNT).astype(dtype)
    b[::2] = np.rint(b[::2])
    edges = [0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, 2.5, np.inf, np.nan]
    a[:144], b[:144] = np.repeat(edges, 12), np.tile(edges, 12)
    got = CALLS.run(POWERS[dtype], dtype, a, b, m=form, n=COUNT)[:COUNT]
    exact = exactly(np.power, np.full_like(a, -2) if form == 2 else a, np.full_like(b, 3) if form == 1 else b)
    size = abs(np.log(np.where(np.isfinite(exact) & (exact != 0), abs(exact), 1)))
    assert_within(got, exact, 0.51 if dtype == "f2" else 2 + 2 * size)


@pytest.mark.parametrize("form", range(3))
def test_integer_powers_wrap(form):
    a, b = np.repeat(np.arange(-5, 6), 41), np.tile([*range(-4, 35), 2**31 - 1, -(2**31)], 11)
    got = CALLS.run(POWERS["i4"], "u4", a.astype("i4"), b.astype("i4"), m=form, n=a.size)
    pairs = zip(([-2] * a.size if form == 2 else a.tolist()), ([3] * a.size if form == 1 else b.tolist()), strict=True)
    assert got[: a.size].tolist() == [pow(x, abs(y), 2**32) * (y >= 0 or abs(x) == 1) for x, y in pairs]


BINARY = {
    name: (CALLS.add(code, dtype), dtype, function, ulps)
    for name, (code, dtype, function, ulps) in {
        "fmod": ("Fmod(dst, a, b, work, n)", "f4", np.fmod, 0),
        "fmod_half": ("Fmod(dst, a, b, work, n)", "f2", np.fmod, 0),
        "swiglu": ("SwiGLU(dst, a, b, 1.5f, work, n)", "f2", lambda a, b: a * swish(b, 1.5), 0.51),
        "geglu": ("GeGLU(dst, a, b, work, n)", "f2", lambda a, b: a * gelu(b), 0.51),
        "reglu": ("ReGlu(dst, a, b, work, n)", "f4", lambda a, b: a * np.maximum(b, 0), 0.5),
        "axpy": (
            "Adds(dst, b, T(0), n), PipeBarrier<PIPE_V>(), Axpy(dst, a, T(3), work, n)",
            "f2",
            lambda a, b: 3 * a + b,
            0.51,
        ),
        "clamp": (
            "ClampMin(b, a, T(-1), n), PipeBarrier<PIPE_V>(), ClampMax(dst, b, work, T(2), n)",
            "f4",
            lambda a, _: a.clip(-1, 2),
            0,
        ),
        "exp": ("Exp<T, 10>(dst, a, work, n)", "f2", lambda a, _: np.where(a == -np.inf, np.nan, np.exp(a)), 0.51),
    }.items()
}


@pytest.mark.parametrize("name", BINARY)
def test_a_function_of_two(name):
    which, dtype, function, ulps = BINARY[name]
    a, b = everywhere(dtype), np.random.default_rng(2).permutation(everywhere(dtype, 1))
    with np.errstate(all="ignore"):
        b[abs(exactly(np.divide, a, b)) > 2**44] = 0 if "fmod" in name else 1
    if name in ("swiglu", "geglu"):
        a[np.isinf(a)] = 1
    assert_within(CALLS.run(which, dtype, a, b, n=COUNT)[:COUNT], exactly(function, a, b), ulps)


LONG_FMOD = CALLS.add(
    "static constexpr FmodConfig all{FmodAlgo::ITERATION_COMPENSATION}; Fmod<T, false, all>(dst, a, b, work, n)"
)


def test_compensated_remainders_are_exact_for_any_finite_quotient():
    a, b = everywhere("f4"), np.random.default_rng(2).permutation(everywhere("f4", 1))
    b[abs(exactly(np.divide, a, b)) > 2**127] = 0
    assert_within(CALLS.run(LONG_FMOD, "f4", a, b, n=COUNT)[:COUNT], exactly(np.fmod, a, b), 0)


SWISH = {dtype: CALLS.add("m ? Swish(dst, a, n, T(1.5)) : Silu(dst, a, n)", dtype) for dtype in ("f4", "f2")}


@pytest.mark.parametrize("beta", [1, 1.5])
@pytest.mark.parametrize("dtype", SWISH)
def test_swish_needs_no_scratch(dtype, beta):
    x = everywhere(dtype)
    got = CALLS.run(SWISH[dtype], dtype, x, m=beta != 1, n=COUNT, scratch=0)
    assert_within(got[:COUNT], exactly(lambda x: swish(x, beta), x), 3, 0.25)


XOR = CALLS.add("Xor(dst, a, b, work, n)", "i2")


def test_xor():
    a, b = np.random.default_rng(0).integers(-(2**15), 2**15, (2, 999), dtype="i2")
    np.testing.assert_array_equal(CALLS.run(XOR, "i2", a, b, n=999, scratch=256)[:1000], [*(a ^ b), 0])


POINTER = CALLS.add(
    "void (*call)(const LocalTensor<T>&, const LocalTensor<T>&, uint32_t) = Atan<T, false>; call(dst, a, n)"
)


def test_a_call_through_a_pointer():
    assert CALLS.run(POINTER, "f4", np.float32([1]), n=1)[0] == pytest.approx(math.pi / 4)


def test_an_overrun_names_the_call():
    result, _ = CALLS.result(UNARY["Sigmoid", "f4"], n=8200, timing=False)
    assert any(re.match("Sigmoid writes a tensor 32 bytes past the end", found.message) for found in result.findings)


def test_every_report_says_whose_cycles_they_are(tmp_path):
    result, _ = CALLS.result(BINARY["clamp"][0], n=64)
    result.trace.save_html(tmp_path / "report.html")
    page = html.unescape((tmp_path / "report.html").read_text())
    for text in (str(result), result.trace.report(), page):
        note = "cycles inside high-level calls (ClampMax, ClampMin) are those of davsim's implementation"
        assert note in " ".join(text.split())
    assert "high-level" not in CALLS.result(len(CALLS.codes))[0].trace.report()
