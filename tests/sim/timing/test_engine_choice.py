import pytest

from davsim.sim.timing import REPLAY_ROWS, estimate, model, replay
from support.recordings import pipeline


@pytest.mark.parametrize(("rows", "expected"), [(REPLAY_ROWS - 4, "simulate"), (REPLAY_ROWS, "replay")])
def test_the_engine_depends_on_the_recording_and_not_on_what_ran_before(monkeypatch, rows, expected):
    used = []
    for module, name in ((model, "simulate"), (replay, "replay")):
        monkeypatch.setattr(module, name, lambda schedule, name=name: used.append(name))
    recording = pipeline(tiles=rows // 4)
    for _ in range(20):
        estimate(recording)
    assert set(used) == {expected}
