"""The SimPy model and the replay give the same times on every example."""

import os
import runpy
from dataclasses import replace

import numpy as np
import pytest

import davsim
from davsim._cli import main
from davsim.sim import timing
from davsim.sim.timing import model, replay
from support import EXAMPLES


@pytest.fixture
def both_engines(monkeypatch):
    """Whatever is timed goes through both."""
    simulate, agreed = model.simulate, []

    def both(schedule):
        twin = replace(schedule, issue=schedule.issue.copy(), start=schedule.start.copy(), end=schedule.end.copy())
        simulate(schedule)
        replay.replay(twin)
        agreed.extend(np.array_equal(getattr(schedule, n), getattr(twin, n)) for n in ("issue", "start", "end"))

    monkeypatch.setattr(timing, "REPLAY_ROWS", np.inf)
    monkeypatch.setattr(model, "simulate", both)
    return agreed


def run(folder):
    if folder.name == "vta":
        with pytest.raises(SystemExit):
            runpy.run_path(folder / "gemm.py")
    elif folder.name == "precision":
        x = np.ones((512, 128), np.float16)
        davsim.compile(folder / "column_sums.cpp").run(x, x[0].copy())
    elif folder.name == "pto":
        headers = os.environ.get("DAVSIM_PTO_INCLUDE") or pytest.skip("DAVSIM_PTO_INCLUDE does not name PTO's headers")
        kernel = davsim.compile(folder / "add.cpp", entry="add<float, 32>", include_dirs=[headers])
        kernel.run(*np.ones((3, 128, 64), np.float32), block_dim=4)
    elif folder.name == "host":
        main(["exec", str(folder / "main.cpp")])
    else:
        main(["run", str(next(folder.glob("*.toml"), folder))])


@pytest.mark.parametrize("folder", sorted(filter(os.path.isdir, EXAMPLES.iterdir())), ids=lambda folder: folder.name)
def test_both_engines_agree(folder, both_engines):
    run(folder)
    assert both_engines and all(both_engines)
