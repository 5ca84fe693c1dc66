"""One function for each way in which a nest becomes vector instructions."""

import math

import numpy as np
import pytest
import tvm
from schedules import TARGET, check, function, needless, reducing, run, source_of, tiled
from tvm import s_tir, te, topi

ROWS, COLUMNS = MATRIX = 37, 100


def on_matrix(operation, *dtypes):
    inputs = [(MATRIX, dtype) for dtype in dtypes or ["float32"]]
    return function(lambda *tensors: lambda i, j: operation(*(tensor[i, j] for tensor in tensors)), MATRIX, *inputs)


def row_sum(length, dtype="float32", reducer=te.sum):
    return function(reducing(reducer, length, lambda a, i, k: a[i, k]), (ROWS,), (ROWS, length), dtype=dtype)


BROADCASTS = function(lambda a, b, c: lambda i, j: (a[i, j] - b[j]) / c[i], MATRIX, MATRIX, (COLUMNS,), (ROWS,))
COLUMN_MAX = function(reducing(te.max, ROWS, lambda a, j, k: a[k, j]), (COLUMNS,), MATRIX)
VECTORISED = {
    "a tail": (function(lambda a, b: lambda i: a[i] * b[i], (1003,), (1003,), (1003,)), [128]),
    "tails of rows and columns": (on_matrix(lambda a, b: te.max(a, b) - a, "float32", "float32"), [8, 48]),
    "f16 with casts": (on_matrix(lambda a: te.exp(a.astype("float32")).astype("float16"), "float16"), [16, None]),
    "bf16": (on_matrix(lambda a, b: a * b + a, "bfloat16", "bfloat16"), [16, None]),
    "to and from bytes": (on_matrix(lambda a, b: (a.astype("float32") * b).astype("int8"), "int8", "float32"), [8, 64]),
    "integers": (on_matrix(lambda a, b: te.min(a * b - 3, a.astype("int32")), "int32", "int32"), [8, 64]),
    "functions": (on_matrix(lambda a: te.tanh(a) + te.sigmoid(a) * te.rsqrt(te.abs(a) + 1) + te.floor(a)), [8, 32]),
    "a choice": (on_matrix(lambda a: te.if_then_else(te.all(a > 0, a < 1), a * 2, 0.5 - a)), [8, None]),
    "broadcasts": (BROADCASTS, [16, 64]),
    "a row sum": (row_sum(COLUMNS), [8, None]),
    "long rows": (row_sum(5000), [8, None]),
    "a split row maximum": (row_sum(300, "float16", te.max), [16, 128]),
    "a column maximum": (COLUMN_MAX, [32, 16]),
    "a sum of integers": (row_sum(9, "int32"), [8, None]),
    "a transposition": (function(lambda a: lambda i, j: a[j, i] + 1, (20, 150), (150, 20)), [8, 72]),
    "neighbours": (function(lambda a: lambda i: a[i] + a[i + 1], (100,), (101,)), [32]),
}
BY_ELEMENT = {
    "integer division": (on_matrix(lambda a: te.if_then_else(a > 0, a // 3 ^ a << 2, a % 7), "int32"), [8, 48]),
    "bytes that wrap": (on_matrix(lambda a, b: a * b - b.astype("uint32").astype("int8"), "int8", "int8"), [8, 48]),
    "truths": (on_matrix(lambda a, b: te.all(a, b > 0), "bool", "int64"), [8, 48]),
    "padding": (function(lambda a: lambda i: te.if_then_else(te.all(i >= 3, i < 93), a[i - 3], 0), (99,), (90,)), [32]),
    "an index as a value": (function(lambda a: lambda i: a[i] * i.astype("float32"), (100,), (100,)), [32]),
}


@pytest.mark.parametrize("name", VECTORISED)
def test_vectorised(name):
    func, tiles = VECTORISED[name]
    schedule = tiled(func, tiles)
    launch = check(func, schedule, 1e-2 if "16" in name else 1e-4)
    assert "No vector instruction fits" not in source_of(schedule)
    assert needless(launch) == []


@pytest.mark.parametrize("name", BY_ELEMENT)
def test_by_element(name):
    check(BY_ELEMENT[name][0], tiled(*BY_ELEMENT[name]))


@pytest.mark.parametrize("name", ["broadcasts", "a row sum", "a column maximum", "a transposition"])
def test_with_no_caches(name):
    func, tiles = VECTORISED[name]
    check(func, tiled(func, tiles, cached=False), 1e-4)


@pytest.mark.parametrize(
    ("operation", "exact"),
    [
        (te.erf, math.erf),
        (te.tanh, math.tanh),
        (lambda x: te.power(x, -3.0), lambda x: x**-3),
        (lambda x: te.power(te.abs(x), 1.5), lambda x: abs(x) ** 1.5),
    ],
)
def test_formulas_are_close_at_every_scale(operation, exact):
    x = np.outer([-1, 1], np.geomspace(1e-4, 50, 500)).astype(np.float32).ravel()
    module = tvm.compile(tiled(function(lambda a: lambda i: operation(a[i]), x.shape, x.shape), [512]).mod, TARGET)
    np.testing.assert_allclose(run(module, [x], x), [exact(item) for item in x.tolist()], rtol=3e-6)


def test_a_condition_on_indices_and_data_guards_its_loads():
    def choice(a, b):
        return lambda i: te.if_then_else(te.all(i < 90, a[i] > 0), b[i], (i >= 95).astype("float32"))

    func = function(choice, (100,), (100,), (90,))
    check(func, tiled(func, [32], cached=False))


def test_a_reduction_of_pairs():
    a = te.placeholder((4, 10), "float32", "a")
    func = te.create_prim_func([a, topi.argmax(a, 1)])
    schedule = s_tir.Schedule(func)
    for block in schedule.get_child_blocks(schedule.get_sblock("root")):
        schedule.bind(schedule.get_loops(block)[0], "blockIdx.x")
    check(func, schedule)


def test_a_fused_loop_runs_across_rows():
    func = on_matrix(lambda a: a * 2)
    check(func, tiled(func, [256], fuse=True))


def test_temporaries_shrink_to_what_is_left():
    func = function(lambda a, b: lambda i: te.exp(a[i]) * te.exp(b[i]) + a[i] * b[i], (32000,), (32000,), (32000,))
    check(func, tiled(func, [16000]), 1e-4)


def test_more_buffers_than_event_ids():
    func = function(lambda *tensors: lambda i: sum(tensor[i] for tensor in tensors), (1024,), *[(1024,)] * 6)
    schedule = tiled(func, [64], double=True)
    check(func, schedule)
    assert "PIPE_ALL" not in source_of(schedule)


def test_softmax_keeps_its_stages_in_ub():
    a = te.placeholder((te.var("n"), COLUMNS), "float32", "a")
    func = te.create_prim_func([a, topi.nn.softmax(a)])
    schedule = s_tir.Schedule(func)
    *stages, last = schedule.get_child_blocks(schedule.get_sblock("root"))
    core, step, _ = schedule.split(schedule.get_loops(last)[0], [None, 3, 16])
    schedule.bind(core, "blockIdx.x")
    schedule.reverse_compute_at(schedule.cache_write(last, 0, "local.UB"), step)
    for stage in reversed([schedule.cache_read(stages[0], 0, "local.UB"), *stages]):
        schedule.compute_at(stage, step)
        schedule.set_scope(stage, 0, "local.UB")
    assert needless(check(func, schedule, n=100)) == []
    assert "No vector instruction fits" not in source_of(schedule)
