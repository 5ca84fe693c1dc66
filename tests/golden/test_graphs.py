import copy
import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from davsim.base.errors import ArgumentError, Error, FileError
from davsim.golden.compare import compare
from davsim.golden.graphs.graph import Graph
from davsim.golden.standards import akg_tolerance
from support import shared

SAMPLES = Path(__file__).parent / "samples"
SAMPLE = json.loads((SAMPLES / "row_sums_v2.info").read_text())


def load(tmp_path, document):
    (tmp_path / "graph.info").write_text(json.dumps(document))
    return Graph.load(tmp_path / "graph.info")


def test_akgs_graphs_load_evaluate_and_get_akgs_tolerances():
    folder = shared("akg/graphs")
    rows = list(csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) == 142
    for row in rows:
        graph = Graph.load(folder / row["file"])
        arguments = graph._arguments()
        values = [arguments[int(index)].value for index in row["akg_output_indexes"].split(",") if index]
        tolerances = [akg_tolerance(value.dtype.name, graph._fp16_ancestry(value.name)) for value in values]
        assert tolerances == [float(figure) for figure in row["akg_tolerances"].split(",") if figure], row["file"]
        if int(row["largest_elements"]) <= 2**20:
            inputs = graph.make_inputs(seed=1)
            outputs = graph.evaluate(inputs)
            assert [(a.shape, a.dtype) for a in outputs] == [(t.shape, t.dtype) for t in graph.outputs], row["file"]
            assert all(np.isfinite(output).all() for output in outputs), row["file"]
            assert all(graph.compare(inputs, outputs)), row["file"]


def test_evaluation_agrees_with_akgs_own_results():
    checked = 0
    for path in sorted(shared("akg/kernels").glob("*/graph.info")):
        if path.with_name("golden.npz").exists():
            graph, data = Graph.load(path), np.load(path.with_name("golden.npz"))
            inputs = [data[f"in_{index}"] for index in range(len(graph.inputs))]
            for index, argument in enumerate(graph._arguments()):
                if f"expect_{index}" in data:
                    [actual] = graph._evaluate(inputs, [argument.value], False)
                    assert compare(actual, data[f"expect_{index}"], standard="akg").ok, path
                    checked += 1
    assert checked >= 50


@pytest.mark.parametrize("name", ["row_sums_v0.info", "row_sums_v2.info"])
def test_each_version_means_the_same(name):
    graph = Graph.load(SAMPLES / name)
    x, total = graph.make_inputs(seed=3)
    assert not total.any(), "the kernel adds into it"
    [actual] = graph.evaluate([x, total])
    np.testing.assert_allclose(actual, (x.astype(float) * 0.5).sum(axis=1), rtol=1e-6)
    assert [(a.compared, a.starts_at_zero) for a in graph._arguments()] == [
        (False, False),
        (True, True),
        (False, False),
    ]


def softmax():
    graph = Graph()
    x = graph.input("x", (4, 64), "f16")
    e = graph.op("Exp", x - graph.op("ReduceMax", x, axis=-1, keep_dims=True))
    graph.output(e / graph.op("ReduceSum", e, axis=-1, keep_dims=True))
    return graph


def test_a_graph_written_in_python_evaluates_in_both_precisions():
    graph = softmax()
    [x] = graph.make_inputs()
    expected = np.exp(x.astype(float)) / np.exp(x.astype(float)).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(graph.evaluate([x], float64=True)[0], expected, rtol=1e-13, strict=True)
    [declared] = graph.evaluate([x])
    assert declared.dtype == np.float16
    assert 1e-5 < np.abs(declared / expected - 1).max() < 3e-3


def test_python_operators_and_constants():
    graph = Graph()
    x, n = graph.input("x", 3, "f16"), graph.input("n", 3, "i32")
    graph.output(1 - 2 * abs(-x) ** 2 / 4, graph.op("Select", x > 0, x, -1), n // 2 + n % 2, n * 0.5, np.ones(3) + x)
    outputs = graph.evaluate([[1, -2, 4], [3, -3, 4]])
    assert [out.tolist() for out in outputs] == [[0.5, -1, -7], [1, -1, 4], [2, -1, 2], [1.5, -1.5, 2], [2, -1, 5]]
    assert [out.dtype.name for out in outputs] == ["float16", "float16", "int32", "float32", "float64"]


def test_overwritten_inputs_are_outputs_and_later_operators_see_them():
    graph = Graph()
    x = graph.input("x", 2, "f32")
    graph.op("Assign", x, x + 1)
    graph.output(x * 10)
    given = np.float32([1, 2])
    assert [out.tolist() for out in graph.evaluate([given])] == [[20, 30], [2, 3]]
    assert given.tolist() == [1, 2]


@pytest.mark.parametrize(("narrow_sum", "tolerance"), [(True, 1e-3), (False, 1e-4)])
def test_the_akg_standard_follows_fp16_ancestry(narrow_sum, tolerance):
    graph = Graph()
    x = graph.input("x", 8, "f16")
    wide = graph.op("Cast", x + x if narrow_sum else graph.op("Maximum", x, x), dst_type="f32")
    graph.output(graph.op("AddN", graph.input("y", 8, "f32"), wide))
    inputs = graph.make_inputs()
    [comparison] = graph.compare(inputs, graph.evaluate(inputs), standard="akg")
    assert comparison.to_dict()["rtol"] == tolerance


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "formula",
    [
        lambda op, a, b: op("Log", a),
        lambda op, a, b: op("Sqrt", a - b),
        lambda op, a, b: op("Rsqrt", a * b),
        lambda op, a, b: op("Acosh", a) + op("Asin", b),
        lambda op, a, b: op("Log", 1 - a) * op("Log", a),
        lambda op, a, b: op("Log", -a),
        lambda op, a, b: 1 / (a + b),
        lambda op, a, b: a**b,
        lambda op, a, b: op("Exp", 100 * a),
    ],
)
def test_inputs_respect_domains_and_stay_signed_where_they_can(formula, seed):
    graph = Graph()
    a, b, free = (graph.input(name, 2000, "f16") for name in ("a", "b", "free"))
    graph.output(formula(graph.op, a, b), free * 2)
    inputs = graph.make_inputs(seed)
    assert np.isfinite(graph.evaluate(inputs)[0]).all()
    assert inputs[2].min() < -1 < 1 < inputs[2].max()
    np.testing.assert_array_equal(inputs, graph.make_inputs(seed))
    assert not np.array_equal(inputs, graph.make_inputs(seed + 1))


def test_a_divisor_keeps_both_signs():
    graph = Graph()
    graph.output(1 / graph.input("x", 1000, "f32"))
    [x] = graph.make_inputs()
    assert x.min() < 0 < x.max()
    assert np.abs(x).min() > 0.005


def test_indices_are_in_range():
    graph = Graph()
    table, values = graph.input("table", (50, 3), "f32"), graph.input("values", 20, "f32")
    shapes = {"rows": 400, "pairs": (400, 2), "starts": 51, "columns": 20}
    rows, pairs, starts, columns = (graph.input(name, shape, "i32") for name, shape in shapes.items())
    graph.output(
        graph.op("Gather", table, graph.op("Reshape", rows, shape=(20, 20))), graph.op("GatherNd", table, pairs)
    )
    graph.output(graph.op("CSRMul", starts, columns, values, table, dense_shape=(50, 3)))
    _, _, rows, pairs, starts, columns = graph.make_inputs()
    assert (rows.min(), rows.max(), *pairs.min(axis=0), *pairs.max(axis=0)) == (0, 49, 0, 0, 49, 2)
    assert (starts[0], starts[-1], np.diff(starts).min(), columns.max()) == (0, 20, 0, 2)


def test_edge_values():
    [x] = softmax().make_inputs(edges=True)
    assert {0.0, 2.0**-24, 65504.0, -65504.0, 2.5, np.inf, -np.inf} <= set(x.ravel().tolist())
    assert np.isnan(x).any()
    assert np.abs(x[2:]).max() <= 2
    assert np.isfinite(softmax().make_inputs(edges="zeros,huge")).all()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda g, x: g.op("Exq", x), "did you mean 'Exp'"),
        (lambda g, x: g.op("Add", x), "Add takes 2 operands, not 1"),
        (lambda g, x: g.op("ReduceSum", x, keepdims=True), "did you mean 'keep_dims'"),
        (lambda g, x: g.op("Cast", x), "needs the attribute 'dst_type'"),
        (lambda g, x: x + g.input("y", 3, "f32"), r"Add .* on \(2,\), \(3,\)"),
        (lambda g, x: x + Graph().input("y", 2, "f32"), "not a tensor of this graph"),
        (lambda g, x: g.input("x", 2, "f32"), "a name of its own"),
        (lambda g, x: max(x, x), "use the operator Select"),
        (lambda g, x: g.evaluate([[1, 2]]), "no output"),
        (lambda g, x: (g.output(x), g.evaluate([])), "needs a list of 1 inputs"),
        (lambda g, x: (g.output(x), g.evaluate([[1, 2, 3]])), r"x must be float32 \(2,\), not int64 \(3,\)"),
        (lambda g, x: g.make_inputs(edges="nans"), "did you mean 'nan'"),
        (lambda g, x: g.make_inputs(seed=-1), "seed"),
    ],
)
def test_misuse(misuse, message):
    graph = Graph()
    with pytest.raises(ArgumentError, match=message):
        misuse(graph, graph.input("x", 2, "f32"))


def changed(path, value):
    document = target = copy.deepcopy(SAMPLE)
    for key in path[:-1]:
        target = target[key]
    target[path[-1]] = value
    return document


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("op_desc", 0, "name"), "Custom", r"op_desc\[0\] \(Custom\): .*never runs"),
        (("op_desc", 0, "name"), "Frobnicate", "unknown operator 'Frobnicate'"),
        (("op_desc", 0, "input_desc", 0, 0, "tensor_name"), "sums", "a cycle: .*Mul"),
        (("op_desc", 0, "input_desc", 0, 0, "tensor_name"), "ghost", "Mul .* uses ghost"),
        (("op_desc", 0, "input_desc", 1, 0, "value"), "__import__('os').getpid()", "is not .* numbers"),
        (("op_desc", 0, "output_desc", 0, "tensor_name"), "total", "total is defined twice"),
        (("op_desc", 0, "input_desc"), [], "takes 2 operands"),
        (("op_desc", 1, "input_desc", 1, 0, "value"), None, "its axis must be a constant"),
        (("input_desc", 0, 0, "shape"), [-1, 8], "tensor x: the shape"),
        (("input_desc", 0, 0, "shape"), [2**30, 2**30], "past the limit"),
        (("input_desc", 0, 0, "data_type"), "float17", "unknown element type 'float17'"),
        (("output_desc",), [], "no output"),
        (("version",), 3, "version 3 is not known"),
    ],
)
def test_malformed_graphs_are_refused_by_name(tmp_path, path, value, message):
    with pytest.raises(FileError, match="graph.info: .*" + message):
        load(tmp_path, changed(path, value))


def test_operators_may_be_out_of_order(tmp_path):
    graph = load(tmp_path, changed(("op_desc",), SAMPLE["op_desc"][::-1]))
    assert graph.evaluate([np.ones((4, 8)), np.zeros(4)])[0].tolist() == [4] * 4


def paths(node, prefix=()):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield (*prefix, key)
        yield from paths(node[key], (*prefix, key))


@settings(max_examples=400)
@given(
    st.sampled_from(list(paths(SAMPLE))),
    st.sampled_from([None, True, -1, 7, 2**70, 0.5, "", "x", "Gather", [], [[]], [0], [1, "a"], {}, {"name": 1}]),
)
def test_damage_anywhere_gives_an_error_of_ours_or_none(tmp_path, path, value):
    try:
        graph = load(tmp_path, changed(path, value))
        assert len(graph.evaluate(graph.make_inputs())) == len(graph.outputs)
    except Error as error:
        assert "graph.info" in str(error)
