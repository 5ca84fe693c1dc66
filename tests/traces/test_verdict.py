"""The verdict that a trace keeps."""

import dataclasses

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from davsim.traces.joining import join
from davsim.traces.stored import hdf5
from davsim.traces.verdict import Verdict, map_errors
from support.recordings import pipeline


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([1, 2, 7, 130, 300]), min_size=1, max_size=3), st.sampled_from([0, 0.01, 0.9, 1]))
def test_a_map_holds_each_wrong_element_once(shape, share):
    shape[0] = min(shape[0], 7) if len(shape) == 3 else shape[0]
    wrong = np.random.default_rng(0).random(shape) < share
    wrong.flat[wrong.size // 3] = True
    errors = map_errors("y", wrong)
    assert errors.bounds == tuple((min(indices), max(indices) + 1) for indices in np.nonzero(wrong))
    grid = np.zeros((errors.rows, errors.columns), bool)
    grid.flat[: wrong.size] = wrong.ravel()
    for row, column, height, width, count in errors.patches:
        inside = grid[row : row + height, column : column + width]
        assert inside.shape == (height, width) and inside.sum() == count > 0
        inside[:] = False
    assert not grid.any()


def test_it_is_stored_and_joined(tmp_path):
    recording = pipeline()
    errors = map_errors("y", np.eye(3, dtype=bool))
    recording.verdict = Verdict("failed", "why", ("this",), ("y",), (errors,), ("race",), tuple(recording.findings))
    hdf5.save(recording, tmp_path / "t.h5")
    assert hdf5.load(tmp_path / "t.h5").verdict == recording.verdict

    both = join([dataclasses.replace(recording, verdict=Verdict(unchecked=("that",))), recording]).verdict
    assert (both.status, both.unchecked, both.suppressed) == ("failed", ("that", "this"), recording.verdict.suppressed)
