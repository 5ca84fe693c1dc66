"""`davsim op`, and operators in case files and sweeps."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import davsim
from davsim._cases.model import Case
from davsim._sweeps.sources import dependencies
from support import EXAMPLES

EXAMPLE = EXAMPLES / "op_rms_norm"
LIBRARY = Path(__file__).parent / "library"


def test_the_example_from_flags(cli, tmp_path):
    line = f"op {EXAMPLE} --arg x=f32[81,37] --attr eps=0.5 --golden {EXAMPLE}/ref.py --json {tmp_path}/out.json"
    finished = cli(line)
    assert finished.status == 0
    assert "rms_norm(x=f32[81,37]) -> y=f32[81,37]\ntiling key 1, block_dim 27, workspace 0 bytes" in finished.out
    assert "y matches the golden; no findings" in finished.out
    (case,) = json.loads((tmp_path / "out.json").read_text())["cases"]
    assert case["tiling"]["fields"] == {"rows": 81, "columns": 37, "rowsPerBlock": 3, "eps": 0.5}


def test_the_example_from_python():
    x, gamma = np.random.default_rng(0).standard_normal((5, 64)).astype(np.float16), np.arange(64, dtype=np.float32)
    result = davsim.compile_op(EXAMPLE).run({"x": x, "gamma": gamma})
    wide = x.astype(float)
    assert result.findings == []
    np.testing.assert_allclose(result.outputs["y"], wide / np.sqrt((wide**2).mean(1, keepdims=True)) * gamma, rtol=1e-3)


def test_a_case_file_and_an_override_that_is_wrong(cli, tmp_path):
    assert cli(f"op {EXAMPLE}").status == 0
    (tmp_path / "fields.json").write_text('{"rows": 32}')
    finished = cli(f"run {EXAMPLE} --tiling {tmp_path}/fields.json --no-precision")
    assert finished.status == 1
    assert "wrong values in y" in finished.out


def test_a_sweep(cli, tmp_path):
    finished = cli(f"sweep {EXAMPLE} --over eps=1e-5,2 --over columns=17 --jobs 1 --results {tmp_path}/results")
    assert (finished.status, "2 passed" in finished.out) == (0, True)


def test_lists_and_constant_inputs(cli, tmp_path):
    golden = tmp_path / "ref.py"
    golden.write_text("def golden(xs, bias, sizes):\n    return None, [x + bias[0] + sizes[1] for x in xs]\n")
    line = f"op {LIBRARY}/echo --arg xs=i16[2,3],i16[4] --arg bias=3,4:i64[2] --golden {golden} --no-precision"
    assert "ys[0], ys[1] match the golden; seen NOT compared" in cli(f"{line} --attr sizes=[1,0]").out
    assert "wrong values in ys[0], ys[1]" in cli(f"{line} --attr sizes=1,1").out


def test_the_files_that_a_sweep_sends_are_enough(tmp_path):
    for path in map(Path, dependencies([Case(op=str(LIBRARY / "echo"))])):
        assert "pick" not in path.relative_to(LIBRARY).parts
        (tmp_path / path.relative_to(LIBRARY)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / path.relative_to(LIBRARY))
    result = davsim.compile_op(tmp_path / "echo").run({"xs": np.ones(2, np.float32)}, attrs={"sizes": []})
    assert (result.outputs["seen"][9], result.tiling.workspace_bytes) == (77, (16 << 20) + 64)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("op {tmp}/nowhere", "no such folder"),
        ("op {tmp}", "no kernel for A2 or A3 here"),
        ("op {example}/op_kernel", "no op_host here"),
        ("op {example}/ref.py", "not a folder"),
        ("op {example} --arg x=i8[4]", "RmsNorm does not support x=i8; it supports\n  x=f16 gamma=f32 -> y=f16\n"),
        ("op {example} --arg x=f32[2,9000]", "its log:\n  a row of 9000 elements does not fit in 196352 bytes of UB"),
        ("op {example} --arg x=f32[4] --attr eps=tiny", "eps: 'tiny' has no value"),
        ("op {example} --arg x=1,2:f32[3]", "2 values for an array of shape [3]"),
        ("op {example} --arg x=f32[4] --arg y=f32[4]", "no input 'y'; it is an output"),
        ("op {example} --entry Norm", "no operator named 'Norm'; did you mean 'RmsNorm'"),
    ],
)
def test_bad_input(cli, tmp_path, line, message):
    finished = cli(line.format(tmp=tmp_path, example=EXAMPLE))
    assert finished.status == 2
    assert message in finished.err
