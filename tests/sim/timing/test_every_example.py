"""The SimPy model and the replay give the same times on every example, bar those that need pyasc."""

import runpy
from dataclasses import replace

import numpy as np
import pytest

import davsim
from davsim._cli import main
from davsim.sim import timing
from davsim.sim.timing import model, replay
from support import EXAMPLES, pto_include


@pytest.fixture(autouse=True)
def both_engines(monkeypatch):
    """Whatever a test times goes through both, and it must time something."""
    simulate, agreed = model.simulate, []

    def both(schedule):
        twin = replace(schedule, issue=schedule.issue.copy(), start=schedule.start.copy(), end=schedule.end.copy())
        simulate(schedule)
        replay.replay(twin)
        agreed.extend(np.array_equal(getattr(schedule, n), getattr(twin, n)) for n in ("issue", "start", "end"))

    monkeypatch.setattr(timing, "REPLAY_ROWS", np.inf)
    monkeypatch.setattr(model, "simulate", both)
    yield
    assert agreed and all(agreed)


@pytest.mark.parametrize("case", sorted(EXAMPLES.glob("*/*.toml")), ids=lambda case: case.parent.name)
def test_a_case(case):
    assert main(["run", str(case)]) == (case.parent.name == "race")


@pytest.mark.parametrize("files", ["host/main.cpp add/add.cpp", "matmul_api/matmul_relu.asc"])
def test_a_host_program(files):
    assert main(["exec", *(str(EXAMPLES / name) for name in files.split())]) == 0


def test_vta():
    with pytest.raises(SystemExit, match="False"):
        runpy.run_path(EXAMPLES / "vta/gemm.py")


def test_precision():
    x = np.ones((512, 128), np.float16)
    assert davsim.compile(EXAMPLES / "precision/column_sums.cpp").run(x, x[0].copy()).ok


@pytest.fixture(scope="module")
def headers():
    """Of a wider scope than `both_engines`, so that it skips before that starts to expect something."""
    return pto_include()


def test_pto(headers):
    kernel = davsim.compile(EXAMPLES / "pto/add.cpp", entry="add<float, 32>", include_dirs=[headers])
    assert kernel.run(*np.ones((3, 128, 64), np.float32), block_dim=4).ok
