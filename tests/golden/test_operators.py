"""Every operator against a formula that shares no code with it: Python scalars, `math`, and index arithmetic."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from davsim.golden.graphs.graph import Graph
from davsim.golden.graphs.table import OPERATORS

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape)


def tabulate(shape, formula):
    return np.array([formula(*index) for index in np.ndindex(*shape)]).reshape(shape)


def at(array, *index):
    """Zero outside the array."""
    return array[index] if all(0 <= i < size for i, size in zip(index, array.shape, strict=True)) else 0


def evaluate(name, *operands, **attributes):
    """An operand is an array, or an array and its format."""
    graph = Graph()
    pairs = [operand if isinstance(operand, tuple) else (operand, "DefaultFormat") for operand in operands]
    tensors = [graph.input(f"x{i}", array.shape, array.dtype, format) for i, (array, format) in enumerate(pairs)]
    graph.output(graph.op(name, *tensors, **attributes))
    return graph.evaluate([array for array, _ in pairs])[0]


def nz(matrix):
    *batch, m, n = matrix.shape
    shape = (*batch, -(-n // 16), -(-m // 16), 16, 16)
    return tabulate(shape, lambda *i: at(matrix, *i[:-4], 16 * i[-3] + i[-2], 16 * i[-4] + i[-1]))


def nc1hwc0(x, c0=16):
    n, c, h, w = x.shape
    return tabulate((n, -(-c // c0), h, w, c0), lambda n, c1, h, w, lane: at(x, n, c1 * c0 + lane, h, w))


def fractal_z(filters):
    o, c, kh, kw = filters.shape
    result = np.zeros((-(-c // 16) * kh * kw, -(-o // 16), 16, 16))
    for o, c, y, x in np.ndindex(*filters.shape):
        result[(c // 16 * kh + y) * kw + x, o // 16, o % 16, c % 16] = filters[o, c, y, x]
    return result


SIGNED, OTHER = np.array([-2.5, -0.75, 0.0, 0.5, 3.25]), np.array([1.5, -0.75, -2.0, 0.25, -1.0])
POSITIVE, UNIT = np.array([1.0, 1.5, 2.25, 7.0, 30.0]), np.array([-1.0, -0.3, 0.0, 0.6, 1.0])
SPECIAL = np.array([0.0, np.nan, np.inf, -np.inf, 1.0])
P, Q = np.array([True, True, False, False, True]), np.array([True, False, True, False, True])

ELEMENTWISE = {
    "Abs": (abs, SIGNED),
    "Neg": (lambda x: -x, SIGNED),
    "Sign": (lambda x: float((x > 0) - (x < 0)), SIGNED),
    "Floor": (lambda x: x // 1, SIGNED),
    "Exp": (math.exp, SIGNED),
    "Expm1": (lambda x: math.exp(x) - 1, SIGNED),
    "Log": (math.log, POSITIVE),
    "Sqrt": (math.sqrt, POSITIVE),
    "Rsqrt": (lambda x: x**-0.5, POSITIVE),
    "Reciprocal": (lambda x: 1 / x, OTHER),
    "Sin": (math.sin, SIGNED),
    "Cos": (math.cos, SIGNED),
    "Tanh": (lambda x: 1 - 2 / (math.exp(2 * x) + 1), SIGNED),
    "Asin": (math.asin, UNIT),
    "ACos": (math.acos, UNIT),
    "Asinh": (lambda x: math.log(x + math.sqrt(x * x + 1)), SIGNED),
    "Acosh": (lambda x: math.log(x + math.sqrt(x * x - 1)), POSITIVE),
    "Erf": (
        lambda x: sum((-1) ** n * x ** (2 * n + 1) / math.factorial(n) / (n + 0.5) for n in range(30)) / math.pi**0.5,
        UNIT,
    ),
    "FastGeLU": (lambda x: x / (1 + math.exp(-1.702 * x)), SIGNED),
    "IsNan": (math.isnan, SPECIAL),
    "IsInf": (math.isinf, SPECIAL),
    "IsFinite": (math.isfinite, SPECIAL),
    "LogicalNot": (lambda p: not p, P),
    "LogicalAnd": (lambda p, q: p and q, P, Q),
    "LogicalOr": (lambda p, q: p or q, P, Q),
    "Add": (lambda a, b: a + b, SIGNED, OTHER),
    "TensorAdd": (lambda a, b: a + b, SIGNED, OTHER),
    "Sub": (lambda a, b: a - b, SIGNED, OTHER),
    "Mul": (lambda a, b: a * b, SIGNED, OTHER),
    "RealDiv": (lambda a, b: a / b, SIGNED, OTHER),
    "Div": (lambda a, b: a / b, SIGNED, OTHER),
    "FloorDiv": (lambda a, b: a // b, SIGNED, OTHER),
    "Mod": (lambda a, b: a - b * math.trunc(a / b), SIGNED, OTHER),
    "FloorMod": (lambda a, b: a - b * math.floor(a / b), SIGNED, OTHER),
    "Pow": (lambda a, b: math.exp(b * math.log(a)), POSITIVE, OTHER),
    "Atan2": (math.atan2, SIGNED, OTHER),
    "Minimum": (min, SIGNED, OTHER),
    "Maximum": (max, SIGNED, OTHER),
    "Equal": (lambda a, b: a == b, SIGNED, OTHER),
    "NotEqual": (lambda a, b: a != b, SIGNED, OTHER),
    "Less": (lambda a, b: a < b, SIGNED, OTHER),
    "LessEqual": (lambda a, b: a <= b, SIGNED, OTHER),
    "Greater": (lambda a, b: a > b, SIGNED, OTHER),
    "GreaterEqual": (lambda a, b: a >= b, SIGNED, OTHER),
    "AddN": (lambda a, b, c: a + b + c, SIGNED, OTHER, UNIT),
    "Select": (lambda p, a, b: a if p else b, P, SIGNED, OTHER),
    "SelectGT": (lambda x, y, a, b: a if x > y else b, SIGNED, OTHER, UNIT, POSITIVE),
    "SelectLT": (lambda x, y, a, b: a if x < y else b, SIGNED, OTHER, UNIT, POSITIVE),
    "Complex": (complex, SIGNED, OTHER),
    "CReal": (lambda z: z.real, SIGNED + 1j * OTHER),
    "CImag": (lambda z: z.imag, SIGNED + 1j * OTHER),
    "ZerosLike": (lambda _: 0.0, SPECIAL),
    "EquivFormat": (lambda x: x, SIGNED),
    "Assign": (lambda _, value: value, SIGNED, OTHER),
    "InplaceAssign": (lambda _, __, other: other, SIGNED, OTHER, UNIT),
}


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_elementwise(name):
    formula, *operands = ELEMENTWISE[name]
    expected = np.array([formula(*values) for values in zip(*(operand.tolist() for operand in operands), strict=True)])
    np.testing.assert_allclose(evaluate(name, *operands), expected, rtol=1e-12, strict=True)


X, BOX, WIDE, IMAGE, FILTERS = (
    normal(3, 4),
    normal(2, 3, 4),
    normal(2, 18, 20),
    normal(1, 18, 2, 3),
    normal(17, 18, 2, 1),
)
Y, BIAS, RIGHT = normal(4, 5), normal(5), normal(2, 20, 5)
STARTS, COLUMNS, STORED = np.array([0, 2, 2, 5]), np.array([0, 3, 0, 1, 2]), normal(5)
PLACES = [(0, 0), (0, 3), (2, 0), (2, 1), (2, 2)]
SPARSE = tabulate((3, 4), lambda *place: dict(zip(PLACES, STORED, strict=True)).get(place, 0))
CSR = {"dense_shape": [3, 4]}
ROWS = np.array([[1, 2], [0, 0], [2, 9], [1, 2], [-1, 0]])


def dot(a, b):
    return tabulate((len(a), b.shape[1]), lambda i, j: sum(a[i, k] * b[k, j] for k in range(len(b))))


def pooled(reduce, x, shape, size, stride, top=0, left=0):
    window = list(product(range(size), repeat=2))
    return tabulate(
        shape, lambda n, c, y, z: reduce([at(x, n, c, y * stride + i - top, z * stride + j - left) for i, j in window])
    )


def transdata(source, target, **more):
    return {"src_format": source, "dst_format": target, **more}


STRUCTURED = [
    ("Cast", [SIGNED], {"dst_type": "int8"}, [-2, 0, 0, 0, 3]),
    ("Cast", [SPECIAL], {"dst_type": "int64"}, [0, 0, 2**63 - 1, -(2**63), 1]),
    ("Cast", [np.array([1 + 2**-8 + 2**-40])], {"dst_type": "bfloat16"}, [1 + 2**-7]),
    ("RealDiv", [np.int32([7, -7]), np.int32([2, 2])], {}, [3, -3]),
    ("AddN", [np.float16([2048]), np.float16([1]), np.float16([1])], {}, [2048]),
    ("ReduceSum", [X], {"axis": 0}, [sum(column) for column in X.T]),
    ("ReduceSum", [X], {}, [sum(X.flat)]),
    ("ReduceSum", [np.ones(4096, np.float16)], {}, [4096]),
    ("ReduceMax", [X], {"axis": [-1], "keep_dims": True}, [[max(row)] for row in X]),
    ("ReduceMin", [BOX], {"axis": [0, 2]}, [min(BOX[:, j].flat) for j in range(3)]),
    ("ReduceProd", [X], {"axis": 1}, [math.prod(row) for row in X]),
    ("CumSum", [X], {"axis": 1}, tabulate(X.shape, lambda i, j: sum(X[i, : j + 1]))),
    (
        "CumSum",
        [X],
        {"axis": 0, "reverse": True, "exclusive": True},
        tabulate(X.shape, lambda i, j: sum(X[i + 1 :, j])),
    ),
    ("CumProd", [X], {"axis": -1, "exclusive": True}, tabulate(X.shape, lambda i, j: math.prod(X[i, :j]))),
    ("ElemAny", [P], {"dst_type": "float32"}, [1]),
    ("ElemAny", [np.zeros(3)], {}, [0]),
    ("Reshape", [X], {"shape": (2, 6)}, tabulate((2, 6), lambda i, j: X[divmod(6 * i + j, 4)])),
    ("ExpandDims", [X], {"axis": 1}, [[row] for row in X]),
    ("Transpose", [BOX], {"perm": [2, 0, 1]}, tabulate((4, 2, 3), lambda k, i, j: BOX[i, j, k])),
    ("Tile", [X], {"multiples": [2, 3]}, tabulate((6, 12), lambda i, j: X[i % 3, j % 4])),
    ("BroadcastTo", [X[:1]], {"shape": (2, 4)}, [X[0], X[0]]),
    ("Concat", [X, 2 * X], {"axis": 1}, [[*row, *(2 * row)] for row in X]),
    (
        "StridedSlice",
        [BOX],
        {"begin": [-1, 0, 1], "end": [0, 2, 0], "strides": [1, 1, -2], "shrink_axis_mask": 1, "begin_mask": 4},
        tabulate((2, 2), lambda j, k: BOX[1, j, 3 - 2 * k]),
    ),
    (
        "StridedSlice",
        [BOX],
        {"begin": [1, 1, 2], "end": [1, 1, 0], "ellipsis_mask": 1, "new_axis_mask": 2, "end_mask": 4},
        tabulate((2, 1, 3, 2), lambda i, _, j, k: BOX[i, j, 2 + k]),
    ),
    (
        "PadAkg",
        [X],
        {"head": [1, 0], "tail": [0, 2], "pad_val": 7},
        tabulate((4, 6), lambda i, j: at(X, i - 1, j) or 7),
    ),
    ("UnPadAkg", [X], {"tail": [0, 1]}, tabulate((3, 3), lambda i, j: X[i, j])),
    ("TransData", [WIDE], transdata("DefaultFormat", "FRACTAL_NZ"), nz(WIDE)),
    ("TransData", [nz(WIDE)], transdata("FRACTAL_NZ", "DefaultFormat", shape=WIDE.shape), WIDE),
    ("TransData", [IMAGE], transdata("NCHW", "NC1HWC0"), nc1hwc0(IMAGE)),
    ("TransData", [nc1hwc0(IMAGE)], transdata("NC1HWC0", "NHWC", shape=(1, 2, 3, 18)), IMAGE.transpose(0, 2, 3, 1)),
    ("TransData", [FILTERS], transdata("NCHW", "FRACTAL_Z"), fractal_z(FILTERS)),
    ("TransData", [fractal_z(FILTERS)], transdata("FRACTAL_Z", "NCHW", shape=FILTERS.shape), FILTERS),
    ("LayoutTransform", [nc1hwc0(IMAGE, 6)], transdata("NCHW6c", "NCHW2c"), nc1hwc0(IMAGE, 2)),
    ("LayoutTransform", [nc1hwc0(IMAGE, 6)], transdata("NCHW6c", "NHWC"), IMAGE.transpose(0, 2, 3, 1)),
    ("Sub", [(nz(X), "FRACTAL_NZ"), X[0]], {}, nz(tabulate((16, 4), lambda i, j: at(X, i, j) - X[0, j]))),
    ("Mul", [WIDE[..., :1], (nz(WIDE), "FRACTAL_NZ")], {}, nz(WIDE * WIDE[..., :1])),
    (
        "OneHot",
        [np.array([2, -1]), np.array([5.0]), np.array([1.0])],
        {"depth": 3, "axis": 0},
        [[1, 1], [1, 1], [5, 1]],
    ),
    ("Gather", [X, np.array([[3, 0]])], {"axis": 1}, [[[row[3], row[0]]] for row in X]),
    ("GatherNd", [BOX, ROWS], {}, tabulate((5, 4), lambda r, k: at(BOX, *ROWS[r], k))),
    (
        "TensorScatterAdd",
        [X, ROWS, STORED],
        {},
        tabulate(X.shape, lambda *i: X[i] + sum(v for row, v in zip(ROWS, STORED, strict=True) if tuple(row) == i)),
    ),
    ("UnsortedSegmentSum", [X, np.array([2, 0, 2])], {"num_segments": 3}, [X[1], 0 * X[0], X[0] + X[2]]),
    ("CSRMV", [STARTS, COLUMNS, STORED, Y[:, :1]], CSR, dot(SPARSE, Y[:, :1])),
    ("CSRMM", [STARTS, COLUMNS, STORED, Y], CSR, dot(SPARSE, Y)),
    ("CSRMul", [STARTS, COLUMNS, STORED, X[:1]], CSR, [SPARSE[i, j] * X[0, j] for i, j in PLACES]),
    ("CSRDiv", [STARTS, COLUMNS, STORED, X], CSR, [SPARSE[place] / X[place] for place in PLACES]),
    ("CSRGather", [STARTS, COLUMNS, X], CSR, [X[place] for place in PLACES]),
    ("CSRReduceSum", [STARTS, COLUMNS, STORED], CSR | {"axis": -1}, [[sum(row)] for row in SPARSE]),
    ("CSRReduceSum", [STARTS, COLUMNS, STORED], CSR | {"axis": 0}, [[sum(column) for column in SPARSE.T]]),
    ("MatMul", [X, Y, BIAS], {}, dot(X, Y) + BIAS),
    ("MatMul", [X.T, Y.T], {"transpose_a": True, "transpose_b": True}, dot(X, Y)),
    ("MatMul", [np.int8([[100, 100]]), np.int8([[100], [-3]])], {}, [[9700]]),
    ("MatMul", [np.float16([[2048, 1]]), np.float16([[1], [1]]), np.float16([1])], {}, [[2048]]),
    (
        "BatchMatMul",
        [(nz(WIDE), "FRACTAL_NZ"), (nz(RIGHT), "FRACTAL_NZ")],
        {},
        nz(np.array([dot(a, b) for a, b in zip(WIDE, RIGHT, strict=True)])),
    ),
    (
        "Pool2D",
        [WIDE[None]],
        {"pool_type": "max", "kernel_size": [3, 3], "strides": [2, 2], "pad": [1, 0, 0, 1]},
        pooled(max, WIDE[None], (1, 2, 9, 10), 3, 2, top=1),
    ),
    (
        "Pool2D",
        [nc1hwc0(IMAGE)],
        {"pool_type": "avg", "kernel_size": [2, 2], "pad": [0, 1, 0, 0], "data_layout": "NCHW16c"},
        nc1hwc0(pooled(sum, IMAGE, (1, 18, 1, 3), 2, 1, left=1) / 4),
    ),
    (
        "Pool2D",
        [np.array([[[[1.0, 3, 8]]]])],
        {"pool_type": "avg", "kernel_size": [1, 2], "strides": [1, 2], "round_mode": 1},
        [[[[2, 8]]]],
    ),
    (
        "Pool2D",
        [BOX[None]],
        {"pool_type": "avg", "global": True, "data_layout": "NHWC"},
        [[[[sum(BOX[..., c].flat) / 6 for c in range(4)]]]],
    ),
]


@pytest.mark.parametrize(("name", "operands", "attributes", "expected"), STRUCTURED, ids=[c[0] for c in STRUCTURED])
def test_structured(name, operands, attributes, expected):
    actual = evaluate(name, *operands, **attributes)
    np.testing.assert_allclose(actual.astype(float), np.array(expected, float), rtol=1e-12, atol=1e-13, strict=True)


@given(
    st.sampled_from(["NHWC", "NCHW", "OIHWio", "depthwise", "FRACTAL_Z"]),
    st.tuples(*[st.integers(0, 2)] * 4),
    st.tuples(*[st.integers(1, 2)] * 4),
)
def test_conv2d(form, pads, steps):
    (left, right, top, bottom), stride, dilation = pads, steps[:2], steps[2:]
    random = np.random.default_rng(1)
    x, filters = random.normal(size=(1, 4, 4, 5)), random.normal(size=(4, 1 if form == "depthwise" else 4, 2, 3))

    def element(n, o, y, z):
        return sum(
            filters[o, c, i, j]
            * at(
                x,
                n,
                o if form == "depthwise" else c,
                *np.multiply((y, z), stride) + np.multiply((i, j), dilation) - (top, left),
            )
            for c, i, j in np.ndindex(*filters.shape[1:])
        )

    height = len(range(0, 4 + top + bottom - dilation[0], stride[0]))
    width = len(range(0, 5 + left + right - 2 * dilation[1], stride[1]))
    y = tabulate((1, 4, height, width), element)
    lanes = min(2, filters.shape[1])
    blocked = tabulate(
        (2, filters.shape[1] // lanes, 2, 3, lanes, 2), lambda o, c, i, j, c0, o0: filters[2 * o + o0, 2 * c + c0, i, j]
    )
    data, weights, expected, more = {
        "NHWC": (*(array.transpose(0, 2, 3, 1) for array in (x, filters, y)), {}),
        "NCHW": (x, filters, y, {"data_format": "NCHW"}),
        "OIHWio": (nc1hwc0(x, 2), blocked, nc1hwc0(y, 2), {"data_format": "NC1HWC0"}),
        "depthwise": (nc1hwc0(x, 2), blocked, nc1hwc0(y, 2), {"data_format": "NC1HWC0", "is_depth_wise": True}),
        "FRACTAL_Z": (nc1hwc0(x), fractal_z(filters), nc1hwc0(y), {"kernel_size": [2, 3]}),
    }[form]
    actual = evaluate("Conv2D", data, weights, pad_list=pads, stride=(1, 1, *stride), dilation=dilation, **more)
    np.testing.assert_allclose(actual, expected, atol=1e-12, strict=True)


def test_standard_normal_is_normal_and_repeatable():
    values = evaluate("StandardNormal", shape=(100, 100))
    assert abs(values.mean()) < 0.03
    assert abs(np.mean(np.abs(values) < 1) - math.erf(0.5**0.5)) < 0.02
    np.testing.assert_array_equal(values, evaluate("StandardNormal", shape=(100, 100)))


def test_every_operator_is_tested():
    assert {*ELEMENTWISE, *(case[0] for case in STRUCTURED), "Conv2D", "StandardNormal"} == set(OPERATORS)
    assert len(OPERATORS) == 90
