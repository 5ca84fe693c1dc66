import importlib.util

import numpy as np
import pytest

from davsim._cli import main
from davsim.base.errors import ArgumentError
from davsim.golden.tvm_reference import evaluate_tvm
from support import EXAMPLES, lacking

tvm = importlib.import_module("tvm") if importlib.util.find_spec("tvm") else lacking("TVM")
te = tvm.te
X = np.random.default_rng(0).normal(size=(4, 8)).astype(np.float16)


def row_sums(rows):
    x, k = te.placeholder((rows, 8), "float16", name="x"), te.reduce_axis((0, 8))
    return te.create_prim_func([x, te.compute((rows,), lambda i: te.sum(x[i, k].astype("float32"), axis=k))])


@pytest.mark.parametrize(
    "reference",
    [
        lambda: row_sums(4),
        lambda: row_sums(te.var("n")),
        lambda: tvm.IRModule({"sums": row_sums(4).with_attr("global_symbol", "sums")}),
    ],
    ids=["function", "symbolic size", "module"],
)
def test_a_reference_is_built_and_run(reference):
    [sums] = evaluate_tvm(reference(), [X])
    np.testing.assert_allclose(sums, X.sum(axis=1, dtype=np.float32), rtol=1e-6, strict=True)


def test_a_relax_module():
    relax = importlib.import_module("tvm.relax")
    builder, x = relax.BlockBuilder(), relax.Var("x", tvm.script.relax.Tensor((4, 8), "float16"))
    with builder.function("main", [x]):
        builder.emit_func_output(builder.emit(relax.op.add(x, x)))
    np.testing.assert_array_equal(evaluate_tvm(builder.get(), [X]), [X + X])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([X[:2]], r"takes x as float16 \[4, 8\], not float16 \(2, 8\)"),
        ([X.astype(float)], "float64"),
        ([X] * 3, "3 inputs"),
    ],
)
def test_inputs_that_do_not_fit_are_named(inputs, message):
    with pytest.raises(ArgumentError, match=message):
        evaluate_tvm(row_sums(4), inputs)


def test_a_kernel_is_compared_with_a_tvm_reference_from_the_command_line(tmp_path):
    reference = """
from tvm import te
x, y = (te.placeholder((300,), "float32") for _ in range(2))
golden = te.create_prim_func([x, y, te.compute((300,), lambda i: x[i] {} y[i])])
"""
    arguments = ["--arg=x=f32[300]", "--arg=y=f32[300]", "--arg=n=300", "--out=z=f32[300]", "--no-timing"]
    for sign, status in (("+", 0), ("-", 1)):
        (tmp_path / "ref.py").write_text(reference.format(sign))
        assert main(["run", str(EXAMPLES / "add" / "add.cpp"), *arguments, f"--golden={tmp_path / 'ref.py'}"]) == status
