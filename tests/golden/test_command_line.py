import json
import shutil

import pytest

from davsim._cli import main
from support import EXAMPLES, shared

SUMS = [EXAMPLES / "precision" / "column_sums.cpp", "--golden", EXAMPLES / "precision" / "ref.py"]


@pytest.fixture
def run(tmp_path, capfd):
    def run(*arguments):
        status = main(["run", *map(str, arguments), "--no-timing", "--json", str(tmp_path / "out.json")])
        [case] = json.loads((tmp_path / "out.json").read_text())["cases"]
        verdicts = [diagnosis["verdict"] for diagnosis in case["precision"].get("diagnoses", {}).values()]
        return status, verdicts, case, capfd.readouterr().out

    return run


def test_a_mismatch_is_diagnosed_unless_that_is_declined(run):
    status, verdicts, _, text = run(*SUMS)
    assert (status, verdicts) == (1, ["rounding"])
    assert "1. column_sums.cpp:14" in text
    assert "accumulate in fp32" in text
    assert run(*SUMS, "--no-precision")[:2] == (1, [])


def test_a_pass_is_ranked_only_on_request(run):
    assert "column_sums.cpp:14" not in run(*SUMS, "--atol", "2")[3]
    status, _, case, text = run(*SUMS, "--atol", "2", "--precision")
    assert status == 0
    assert "1. column_sums.cpp:14" in text
    assert [line["line"] for line in case["precision"]["lines"]] == [14]


def test_akgs_kernels_run_from_their_graphs_alone(run):
    graphs = sorted(shared("akg/kernels").glob("*/graph.info"))
    assert len(graphs) == 58
    for graph in graphs:
        blocks = json.loads(graph.with_name("launch.json").read_text())["block_dim"]
        options = ["--golden", graph, "--block-dim", blocks, "--standard", "akg", "--no-check"]
        _, verdicts, case, text = run(graph.with_name("kernel.cce"), *options)
        differs = graph.parent.name in ("cast_f16_i8_1024", "cast_f32_i32_512")
        assert {comparison["ok"] for comparison in case["comparisons"].values()} == {not differs}, text
        assert verdicts == ["rounding-mode"] * differs, text


def test_the_wrong_convolution_is_wrong_logic(run, tmp_path):
    folder = shared("akg/kernels/conv3x3_pad1_f16_8x8_16to32")
    launch, data = json.loads((folder / "launch.json").read_text()), folder / "golden.npz"
    *inputs, output = launch["args"]
    options = [f"--arg={argument['param']}={data}:in_{index}" for index, argument in enumerate(inputs)]
    options += [f"--out={output['param']}=f16{output['shape']}", "--block-dim", launch["block_dim"], "--chip", "910A"]
    (tmp_path / "ref.py").write_text(f"import numpy\ndef golden(): return numpy.load({str(data)!r})['expect_2']")
    assert run(folder / "kernel.cce", "--golden", tmp_path / "ref.py", *options)[:2] == (1, ["logic"])


@pytest.mark.parametrize(("attribute", "wanted"), [("enable_atomic_add", 0), ("unknown", 1)])
def test_an_output_starts_at_zero_only_if_the_graph_says_that_it_is_added_into(run, tmp_path, attribute, wanted):
    folder = shared("akg/kernels/reducesum_atomic_f32_512x256")
    shutil.copy(folder / "kernel.cce", tmp_path)
    (tmp_path / "graph.info").write_text((folder / "graph.info").read_text().replace("enable_atomic_add", attribute))
    (tmp_path / "kernel_meta").mkdir()
    launch = json.loads((folder / "launch.json").read_text())
    meta = {"kernelName": launch["kernel_name"], "blockDim": launch["block_dim"]}
    (tmp_path / "kernel_meta" / "kernel.json").write_text(json.dumps(meta))
    status, _, _, text = run(tmp_path / "kernel.cce", "--golden", tmp_path / "graph.info")
    assert status == wanted, text
