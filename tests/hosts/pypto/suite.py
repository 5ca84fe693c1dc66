"""Run by test_pypto.py in a process of its own, since importing PyPTO changes the process."""

import os
from pathlib import Path

import pypto
import pytest
import torch

import davsim
from davsim.hosts.pypto.outputs import Topology

calls = davsim.use_npu("910B3")


@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.NPU})
def project_and_scale(
    x: pypto.Tensor([pypto.DYNAMIC, 64], pypto.DT_FP16),
    w: pypto.Tensor([64, 64], pypto.DT_FP16),
    out: pypto.Tensor([pypto.DYNAMIC, 64], pypto.DT_FP32),
):
    """The second loop reads what the first left in the workspace."""
    pypto.set_cube_tile_shapes([32, 32], [64, 64], [64, 64])
    pypto.set_vec_tile_shapes(32, 64)
    scores = pypto.tensor([128, 64], pypto.DT_FP32, "scores")
    for i in pypto.loop(0, x.shape[0] // 32, 1, name="project", idx_name="i"):
        scores[i * 32 :, :] = pypto.matmul(x[i * 32 : (i + 1) * 32, :], w, pypto.DT_FP32)
    for j in pypto.loop(0, x.shape[0] // 32, 1, name="scale", idx_name="j"):
        out[j * 32 :, :] = scores[j * 32 : (j + 1) * 32, :] * 2.0


def run(device):
    torch.manual_seed(0)
    x, w = torch.randint(-4, 5, (128, 64)).half(), torch.randint(-4, 5, (64, 64)).half()
    out = torch.empty(128, 64, device=device)
    project_and_scale(x.to(device), w.to(device), out)
    assert torch.equal(out.cpu(), 2 * x.float() @ w.float())
    return calls[-1]


def test_outputs_land_in_the_callers_tensors_on_the_device():
    result = run("npu")
    assert result.findings == [] and len(result.trace._recording.launches) == 8 and result.cycles


def test_a_second_call_uses_the_leaves_of_the_first():
    first, second = ({launch.kernel for launch in run("cpu").trace._recording.launches} for _ in range(2))
    assert first == second and len(first) == 2


def test_an_operation_that_pypto_refuses_leaves_later_tasks_their_own_lines():
    @pypto.frontend.jit
    def refused(x: pypto.Tensor([8], pypto.DT_FP32), out: pypto.Tensor([8], pypto.DT_FP32)):
        pypto.set_vec_tile_shapes(8)
        out[:] = pypto.exp2(x)

    with pytest.raises(Exception, match="only support 2~4"):
        refused(torch.ones(8), torch.ones(8))
    assert "pypto.matmul" in run("cpu").trace._recording.graphs[0].tasks[0].lines[0].text


def test_tasks_whose_edges_are_lost_race_though_their_values_are_right(monkeypatch):
    catch_up = Topology.catch_up

    def without_edges(topology):
        catch_up(topology)
        for nodes in topology.batches.values():
            nodes[:] = [node._replace(followers=()) for node in nodes]

    monkeypatch.setattr(Topology, "catch_up", without_edges)
    (finding,) = run("cpu").findings
    assert (finding.kind, finding.count) == ("race", 4) and "reads workspace[" in finding.message
    in_cxx = [place.text for place in finding.locations if place.file.endswith(".cpp")]
    assert [text.split("(")[0].partition("<")[0] for text in in_cxx] == ["TStore", "TLoad"]
    first, second = (place.text for place in finding.locations if place.file == __file__)
    assert "pypto.matmul" in first and "* 2.0" in second


def test_a_function_that_is_recorded_by_hand_and_works_in_place():
    """PyPTO's own estimate of cycles does not know `floor`."""
    pypto.runtime._device_init()
    x, y = (pypto.tensor([32, 64], pypto.DT_FP32, name) for name in "xy")
    with pypto.function("halve", x, y):
        pypto.set_vec_tile_shapes(32, 64)
        for _ in pypto.loop(1, name="once", idx_name="i"):
            y.move(pypto.floor(x * 0.5))
    values = torch.arange(32 * 64.0).reshape(32, 64)
    pypto.runtime._device_run_once_data_from_host(pypto.from_torch(values), pypto.from_torch(values))
    assert torch.equal(values, torch.arange(32 * 64.0).reshape(32, 64) // 2) and calls[-1].ok


@pytest.mark.parametrize(("folder", "message"), [(None, "davsim does not bundle"), (".", "has no include/pto")])
def test_missing_headers(monkeypatch, folder, message):
    monkeypatch.delenv("PTO_TILE_LIB_CODE_PATH")
    if folder:
        monkeypatch.setenv("PTO_TILE_LIB_CODE_PATH", folder)
    with pytest.raises(davsim.FileError, match=f"{message}.*set PTO_TILE_LIB_CODE_PATH.*needs commit"):
        run("cpu")


def test_headers_of_the_wrong_age(monkeypatch):
    monkeypatch.setenv("PTO_TILE_LIB_CODE_PATH", str(Path(os.environ["DAVSIM_PTO_INCLUDE"]).resolve().parent))
    with pytest.raises(davsim.CompileError, match=r"(?s)are of the wrong age.*needs commit.*TSETFMATRIX"):
        run("cpu")
