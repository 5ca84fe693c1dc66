"""Under the default tolerance right kernels pass whatever the data, and no fault hides beside larger values."""

import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

import davsim
from davsim._cli import main
from davsim.golden.compare import Golden
from davsim.golden.standards import STANDARDS
from davsim.testing import assert_passes
from support import EXAMPLES

KERNELS = Path(__file__).parent / "kernels"
TEXT = (KERNELS / "judged.cpp").read_text()
WORKS = TEXT.partition("enum Work {")[2].partition("}")[0].replace(",", " ").split()
TYPES = [np.float16, bfloat16, np.float32]
N = 256
SEEDS = range(200)


@cache
def kernel(name):
    return davsim.compile(KERNELS / f"{name}.cpp")


def judged(name, x, y, golden, *scalars):
    z = davsim.output(golden.shape, x.dtype)
    result = kernel(name).run(x, y, z, *scalars, precision=True, timing=False, check=False)
    assert result.ok, result
    return result.precision._judge(z, Golden(golden), STANDARDS["auto"], None).comparison


def vector(work, dtype, formula, seed=0, knob=0.0, x=(-2, 2), y=(-2, 2)):
    """`x` and `y` are ranges or values."""
    random = np.random.default_rng(seed)
    x, y = ((random.uniform(*given, N) if isinstance(given, tuple) else given).astype(dtype) for given in (x, y))
    golden = np.atleast_1d(formula(x.astype(float), y.astype(float)))
    return judged("judged", x, y, golden, WORKS.index(work), TYPES.index(dtype), knob)


def product(dtype, seed=0, dropped=0, first_column=1):
    x, y = np.random.default_rng(seed).uniform(-2, 2, (2, 16, N))
    y[0] *= first_column
    x, y = x.astype(dtype), y.astype(dtype)
    fractals = (rows.reshape(16, -1, 32 // rows.itemsize).transpose(1, 0, 2).copy() for rows in (x, y))
    return judged("product", *fractals, x.astype(float) @ y.astype(float).T, TYPES.index(dtype), dropped)


def total(x, _):
    return x.sum()


def softmax(x, _):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


def norm(x, _):
    return (x - x.mean()) / x.std()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    ("work", "formula", "x"), [("SUM", total, (-2, 2)), ("SOFTMAX", softmax, (-6, 6)), ("NORM", norm, (-2, 3))]
)
def test_right_vector_kernels_pass_for_every_seed(work, formula, x, dtype):
    for seed in SEEDS:
        comparison = vector(work, dtype, formula, seed, x=x)
        assert comparison.ok, (seed, comparison)


@pytest.mark.parametrize("dtype", TYPES)
def test_a_right_product_passes_for_every_seed(dtype):
    for seed in SEEDS:
        comparison = product(dtype, seed)
        assert comparison.ok, (seed, comparison)


@pytest.mark.parametrize("dtype", TYPES)
def test_a_formula_that_cancels_against_one_passes(dtype):
    assert vector("SOFTPLUS", dtype, lambda x, _: np.log1p(np.exp(x)), x=(-20, 8))


def test_a_sum_that_cancels_on_the_scalar_unit_passes():
    x, y = np.random.default_rng(0).uniform(-2, 2, (2, N))
    y -= x * (x @ y) / (x @ x)
    assert vector("SCALAR_DOT", np.float32, np.dot, x=x, y=y)
    assert not vector("SCALAR_DOT", np.float32, lambda x, y: x[1:] @ y[1:], x=x, y=y)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_golden_that_numpy_rounds_at_every_step_passes(dtype):
    for seed in range(10):
        assert vector("SOFTMAX", dtype, lambda x, y: softmax(x.astype(dtype), y), seed, x=(-6, 6))
        assert vector("NORM", dtype, lambda x, y: norm(x.astype(dtype), y), seed, x=(-2, 3))


@pytest.mark.parametrize("dtype", TYPES)
def test_faults_beside_large_values_fail(dtype):
    def masked(x, kept):
        return x * 0.125 + (kept - 1) * 30000

    kept = np.arange(N) % 16 == 0
    assert vector("MASKED", dtype, masked, knob=0.125, y=kept)
    assert not vector("MASKED", dtype, masked, knob=0.13, y=kept)

    def leaky(x, _):
        return np.where(x < 0, x / 1000, x)

    assert vector("LEAKY", dtype, leaky, knob=0.001)
    assert not vector("LEAKY", dtype, leaky, knob=0)

    one_small = np.where(np.arange(N) == 9, -11.0, np.linspace(0, 1, N))
    one_small[0] = 2
    assert vector("SOFTMAX", dtype, softmax, x=one_small)
    assert not vector("SOFTMAX", dtype, softmax, knob=-9, x=one_small)

    assert product(dtype, first_column=1000)
    assert product(dtype, first_column=1000, dropped=1).mismatches > 100
    assert not vector("SUM", dtype, total, knob=8)


@pytest.mark.parametrize(("dtype", "mean", "constant"), [(np.float16, 10, 100), (np.float32, 300, 30000)])
def test_an_unstable_kernel_buys_no_tolerance(dtype, mean, constant):
    far_from_zero = (mean - 1, mean + 1)
    assert vector("NORM", dtype, norm, x=far_from_zero)
    assert not vector("NAIVE_NORM", dtype, norm, x=far_from_zero)
    for y in ((-2, 2), np.where(np.arange(N) % 2, -30000, 0.5)):
        assert vector("HUGE_CONSTANT", dtype, np.add, knob=1, y=y)
        assert not vector("HUGE_CONSTANT", dtype, np.add, knob=constant, y=y)
        assert vector("THROUGH_HALF", dtype, np.add, y=y).ok == (dtype is np.float16)


def test_an_assertion_knows_of_estimates():
    x, z = np.linspace(0.5, 2, N, dtype=np.float32), davsim.output(N, np.float32)
    assert_passes(kernel("judged").run(x, x, z, WORKS.index("NEWTON"), 2, 0), z=(z, 1 / x))
    with pytest.raises(AssertionError, match="vrec off by"):
        assert_passes(kernel("judged").run(x, x, z, WORKS.index("ESTIMATE"), 2, 0), z=(z, 1 / x))


def line_of(mark):
    [line] = [number for number, text in enumerate(TEXT.splitlines(), 1) if text.endswith(f"// {mark}")]
    return f"judged.cpp:{line} "


@pytest.fixture
def run(tmp_path, capfd):
    def run(work, golden, *flags, x="0.5..2:f32[256]", y="--arg=y=0.5..2:f32[256]", z="f32[256]", knob=0):
        (tmp_path / "ref.py").write_text(f"import numpy as np\ndef golden(x, y): return {golden}")
        arguments = [f"--arg=x={x}", y, f"--out=z={z}", f"--arg=work={WORKS.index(work)}", "--arg=type=2"]
        arguments += [f"--arg=knob={knob}", f"--golden={tmp_path / 'ref.py'}", "--no-timing", *flags]
        status = main(["run", str(KERNELS / "judged.cpp"), *arguments])
        return status, "".join(capfd.readouterr())

    return run


@pytest.mark.parametrize("flag", ["--check", "--no-precision", "--no-check"])
def test_an_estimate_fails_unless_it_is_refined_or_allowed_for(run, flag):
    status, text = run("ESTIMATE", "1 / x", flag)
    assert (status, line_of("ESTIMATE") in text, "vrec off by 0.3%" in text) == (1, True, True), text
    assert run("ESTIMATE", "1 / x", flag, "--rtol=4e-3")[0] == 0
    assert run("NEWTON", "1 / x", flag)[0] == 0


def test_an_estimate_is_followed_through_scalar_code(run):
    status, text = run("SCALAR_ESTIMATE", "3 * x / np.sqrt(y[0])")
    assert (status, line_of("SCALAR_ESTIMATE") in text) == (1, True), text


def test_ties_of_a_quantiser_fail_as_rounding_and_a_wrong_scale_as_logic(run, tmp_path):
    np.save(tmp_path / "x.npy", (np.arange(N, dtype=np.float32) + 0.5) * np.float32(0.03))
    golden, given = "np.rint(x / np.float32(0.03)).astype('i4')", {"x": tmp_path / "x.npy", "z": "i32[256]"}
    status, text = run("QUANTISE", golden, **given, knob=0.03)
    assert (status, "diagnosis[rounding]" in text, line_of("QUANTISE") in text) == (1, True, True), text
    assert run("QUANTISE", golden, "--atol=z=1", **given, knob=0.03)[0] == 0
    assert "diagnosis[logic]" in run("QUANTISE", golden, z="i32[256]", knob=0.0301)[1]


def test_a_tolerance_must_name_an_output_with_a_golden(run):
    assert run("LEAKY", "x * 1.01", "--rtol=1e-6", "--rtol=z=0.02")[0] == 0
    assert run("LEAKY", "x * 1.01", "--rtol=0.02", "--rtol=z=1e-6")[0] == 1
    for name in ("x", "zz"):
        status, text = run("LEAKY", "x", f"--atol={name}=1")
        assert (status, repr(name) in text) == (2, True), text


def test_a_narrow_golden_loosens_nothing(run):
    status, text = run("LEAKY", "x.astype('f2')")
    assert (status, "float16, which is too coarse" in text) == (2, True), text
    assert run("LEAKY", "(x * 1.1).astype('f2')")[0] == 1
    assert run("LEAKY", "x.astype('f2')", x="arange:f32[256]")[0] == 0


def test_a_golden_of_nothing_is_no_pass(run):
    for golden, flags in (("{'z': None}", ()), ("(None,)", ()), ("{'z': x}", ("--uncompared=z",))):
        status, text = run("LEAKY", golden, *flags)
        assert (status, "nothing to compare" in text) == (2, True), text


def test_a_store_to_an_input_fails_even_if_it_changes_no_value(run, tmp_path):
    status, text = run("SPOIL", "x")
    assert (status, "writes to y, which is only an input" in text, line_of("SPOIL") in text) == (1, True, True), text
    assert run("SPOIL", "x", "--no-values", "--no-check")[0] == 1
    assert run("SPOIL", "x", "--uncompared=y")[0] == 0
    assert run("SPOIL", "{'y': y, 'z': x}")[0] == 0
    assert run("SPOIL", "y, x", y="--out=y=random:f32[256]")[0] == 0
    kind = text.partition("error[")[2].partition("]")[0]
    assert run("SPOIL", "x", f"--suppress={kind}:{line_of('SPOIL')}")[0] == 0
    accepted = f"--accepted={tmp_path / 'accepted.toml'}"
    assert run("SPOIL", "x", accepted, "--update-accepted")[0] == 0
    status, text = run("SPOIL", "x", accepted)
    assert (status, "1 accepted finding" in text) == (0, True), text


def test_an_operators_input_is_known_whatever_its_kernel_calls_it(tmp_path, capfd):
    project = shutil.copytree(EXAMPLES / "op_rms_norm", tmp_path / "op")
    [source] = (project / "op_kernel").glob("*.cpp")
    text = source.read_text().replace("rms_norm(GM_ADDR x,", "rms_norm(GM_ADDR data_in,")
    source.write_text(text.replace("(x, gamma, y, data)", "(data_in, gamma, data_in, data)"))
    assert main(["op", str(project), "--no-timing", "--no-precision"]) == 1
    assert "writes to x, which is only an input" in capfd.readouterr().out
