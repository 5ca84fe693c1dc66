"""Element-wise calls against numpy. Lanes beyond the count or outside the mask must stay as they were."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from support.ascendc import VectorSnippets

snippets = VectorSnippets("arithmetic")
rng = np.random.default_rng(0)
N = 333
C_NAMES = {
    "f2": "half",
    "f4": "float",
    "i1": "int8_t",
    "u1": "uint8_t",
    "i2": "int16_t",
    "u2": "uint16_t",
    "i4": "int32_t",
    "i8": "int64_t",
}


def values(code, count=N):
    return (rng.uniform(0.5, 9, count) if code[0] == "f" else rng.integers(1, 50, count)).astype(code)


def case(call, code, reference, target=None):
    which = snippets.add(call, C_NAMES[code], C_NAMES[target or code])
    return pytest.param(which, code, target or code, reference, id=f"{call}-{code}")


def relu(x):
    return np.maximum(x, 0)


@pytest.mark.parametrize(
    ("which", "code", "target", "reference"),
    [
        case("Exp(dst, a, n)", "f4", lambda a, b, d: np.exp(a)),
        case("Ln(dst, a, n)", "f2", lambda a, b, d: np.log(a)),
        case("Sqrt(dst, a, n)", "f4", lambda a, b, d: np.sqrt(a)),
        case("Not(dst, a, n)", "i2", lambda a, b, d: ~a),
        case("Add(dst, a, b, n)", "f4", lambda a, b, d: a + b),
        case("Sub(dst, a, b, n)", "i4", lambda a, b, d: a - b),
        case("Div(dst, a, b, n)", "f2", lambda a, b, d: a / b),
        case("SubRelu(dst, a, b, n)", "f4", lambda a, b, d: relu(a - b)),
        case("FusedMulAdd(dst, a, b, n)", "f4", lambda a, b, d: a * d + b),
        case("MulAddDst(dst, a, b, n)", "f2", lambda a, b, d: a.astype("f4") * b + d, "f4"),
        case("And(dst, a, b, n)", "u2", lambda a, b, d: a & b),
        case("Or(dst, a, b, 2 * n)", "i4", lambda a, b, d: a | b),
        case("Muls(dst, a, 2.5f, n)", "f4", lambda a, b, d: a * 2.5),
        case("Mins<half>(dst, a, 3, n)", "f2", lambda a, b, d: np.minimum(a, 3)),
        case("Adds<float, float>(dst, a, 3, n)", "f4", lambda a, b, d: a + 3),
        case("ShiftLeft(dst, a, 3, n)", "i4", lambda a, b, d: a << 3),
        case("ShiftRight(dst, a, int16_t{2}, n)", "i2", lambda a, b, d: a >> 2),
        case("Axpy(dst, a, 2.f, n)", "f4", lambda a, b, d: 2 * a + d),
        case("MulCast(dst, a, b, n)", "f2", lambda a, b, d: np.rint(a.astype("f4") * b), "u1"),
        case("AddReluCast(dst, a, b, n)", "f4", lambda a, b, d: a + b, "f2"),
        case("dst.SetSize(n); dst = a + b", "f4", lambda a, b, d: a + b),
        case("Duplicate(dst, half(7), n)", "f2", lambda a, b, d: np.full(N, 7)),
        case("CreateVecIndex(dst, 5, n)", "i4", lambda a, b, d: 5 + np.arange(N)),
        case("Cast(dst, a, RoundMode::CAST_NONE, n)", "f2", lambda a, b, d: a, "f4"),
        case("Cast(dst, a, RoundMode::CAST_NONE, n)", "i1", lambda a, b, d: a, "f2"),
        case("Cast(dst, a, RoundMode::CAST_NONE, n)", "i4", lambda a, b, d: a, "i8"),
        case("Cast(dst, a, RoundMode::CAST_FLOOR, n)", "f4", lambda a, b, d: np.floor(a), "i4"),
        case("Cast(dst, a, RoundMode::CAST_CEIL, n)", "f2", lambda a, b, d: np.ceil(a), "i1"),
        case("Cast(dst, a, RoundMode::CAST_RINT, n)", "f4", lambda a, b, d: np.rint(a)),
        case("SetDeqScale(half(0.5)); Cast(dst, a, RoundMode::CAST_NONE, n)", "i4", lambda a, b, d: a / 2, "f2"),
        case("SetDeqScale(half(0.5)); AddDeqRelu(dst, a, b, n)", "i4", lambda a, b, d: (a + b) / 2, "f2"),
        case(
            "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(n); Adds<float, false>(dst, a, 1.f, 1);"
            "SetMaskNorm(); ResetMask()",
            "f4",
            lambda a, b, d: a + 1,
        ),
        case(
            "SetMaskCount(); uint64_t m[] = {0ULL + n, 0}; Add(dst, a, b, m, 1, {}); SetMaskNorm()",
            "f4",
            lambda a, b, d: a + b,
        ),
    ],
)
def test_count_forms(which, code, target, reference):
    a, b, before = values(code, 2 * N), values(code, 2 * N), values(target, 2 * N)
    got = snippets.run(which, target, a, b, before, N)
    expected = reference(a[:N], b[:N], before[:N]).astype(target)
    assert_allclose(got[:N], expected, rtol={"f2": 2e-3, "f4": 1e-6}.get(target, 0))
    assert_array_equal(got[N : 2 * N], before[N:])


LEADING = snippets.add("Add(dst, a, b, n, 3, {1, 2, 1, 9, 16, 0})", "half")
BITS = snippets.add("uint64_t mask[2] = {uint64_t(n), uint64_t(n) << 20}; Muls(dst, a, half(2), mask, 3, {})", "half")


@settings(max_examples=12, deadline=None, derandomize=True)
@given(lanes=st.integers(0, 128))
def test_a_leading_mask_with_strides(lanes):
    a, b = values("f2", 768), values("f2", 128)
    expected = np.zeros((3, 144), "f2")
    expected[:, :lanes] = (a.reshape(3, 8, 2, 16)[:, :, 0].reshape(3, 128) + b)[:, :lanes]
    assert_array_equal(snippets.run(LEADING, "f2", a, b, n=lanes)[: expected.size], expected.ravel())


@settings(max_examples=12, deadline=None, derandomize=True)
@given(bits=st.integers(1, 2**31 - 1))
def test_a_mask_of_bits(bits):
    a = values("f2", 384)
    enabled = np.array([(bits | bits << 84) >> lane & 1 for lane in range(128)] * 3)
    assert_array_equal(snippets.run(BITS, "f2", a, n=bits)[:384], 2 * a * enabled)


TO_BF16 = snippets.add("Cast(dst, a, RoundMode::CAST_RINT, n)", "float", "bfloat16_t")
FROM_BF16 = snippets.add("Cast(dst, a, RoundMode::CAST_NONE, n)", "bfloat16_t", "float")
FROM_INT4 = snippets.add("Cast(dst, a, RoundMode::CAST_NONE, n)", "int4b_t", "half")


def test_bfloat16_both_ways():
    a = values("f4")
    rounded = a.astype(ml_dtypes.bfloat16)
    assert_array_equal(snippets.run(TO_BF16, "u2", a, n=N)[:N], rounded.view("u2"))
    assert_array_equal(snippets.run(FROM_BF16, "f4", rounded, n=N)[:N], rounded.astype("f4"))


def test_four_bit_integers_are_low_half_first():
    numbers = rng.integers(-8, 8, 334)
    packed = (numbers[::2] & 15 | (numbers[1::2] & 15) << 4).astype("u1")
    assert_array_equal(snippets.run(FROM_INT4, "f2", packed, n=334)[:334], numbers)


SCALAR_CASTS = snippets.add(
    "for (int i = 0; i < n; i++) { const float x = a.GetValue(i);"
    + "".join(
        f"dst.SetValue(4 * i + {j}, ScalarCast<float, int32_t, RoundMode::CAST_{mode}>(x));"
        for j, mode in enumerate(("RINT", "FLOOR", "CEIL", "ROUND"))
    )
    + "}",
    "float",
    "int32_t",
)


def test_scalar_casts():
    a = np.arange(-12, 13, dtype="f4") / 4
    expected = np.stack([np.rint(a), np.floor(a), np.ceil(a), np.trunc(a + np.copysign(0.5, a))], 1)
    assert_array_equal(snippets.run(SCALAR_CASTS, "i4", a, n=a.size)[: expected.size], expected.ravel())
