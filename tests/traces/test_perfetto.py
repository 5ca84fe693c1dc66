import dataclasses
import gzip
import itertools
import json
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from davsim.base.errors import Error
from davsim.traces import perfetto, timeline
from support.recordings import pipeline


def arrows_by_the_format(events):
    """Holds the events to the trace event format, and returns the slices that each arrow binds to."""
    named = {(e["pid"], e["tid"]) for e in events if e["ph"] == "M" and e["name"] == "thread_name"}
    threads, flows = defaultdict(list), defaultdict(list)
    for event in sorted((e for e in events if e["ph"] != "M"), key=lambda e: e["ts"]):
        thread, now = (event["pid"], event["tid"]), round(event["ts"] * 1000)
        assert thread in named and now >= 0 and event["name"] and event["cat"]
        open_until = round((threads[thread][-1]["ts"] + threads[thread][-1]["dur"]) * 1000) if threads[thread] else 0
        if event["ph"] == "X":
            assert event["dur"] > 0 and now >= open_until
            threads[thread].append(event)
        else:
            assert now < open_until
            assert (event["ph"], event.get("bp")) == (("f", "e") if flows[event["id"]] else ("s", None))
            flows[event["id"]].append(threads[thread][-1]["args"]["row"])
    return sorted(flows.values())


def test_an_arrow_joins_each_set_to_its_wait(tmp_path):
    perfetto.save(pipeline(tiles=3, cores=2), tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert arrows_by_the_format(events) == [[row + 1, row + 2] for row in range(0, 24, 4)]
    slices = [event for event in events if event["ph"] == "X"]
    assert len(slices) == 24
    assert slices[7]["name"] == "vabs.f16" and slices[7]["ts"] == pytest.approx(250 / 1800, abs=1e-3)
    assert slices[7]["args"]["source"] == "k.cpp:4" and slices[7]["args"]["operands"] == "dst=UB:0x100"


def test_a_meeting_of_cores_has_an_arrow_at_every_set_and_wait():
    recording = pipeline(tiles=1, cores=3)
    recording.rows["event"][recording.rows["event"] >= 0] = 1
    recording.timing.end[5] += 1
    assert sorted(timeline.arrows(recording).tolist()) == [[1, 2], [5, 2], [5, 6], [5, 10], [9, 2]]


def test_compressed_empty_and_untimed(tmp_path):
    perfetto.save(pipeline(0), tmp_path / "t.json.gz")
    assert json.loads(gzip.decompress((tmp_path / "t.json.gz").read_bytes()))["traceEvents"] == []
    with pytest.raises(Error, match="no timing"):
        perfetto.save(dataclasses.replace(pipeline(), timing=None), tmp_path / "t.json")


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 20), st.integers(1, 9)), min_size=1))
def test_intervals_in_one_lane_never_overlap(intervals):
    tracks, start, length = np.array(intervals).T
    lanes = timeline.lanes(tracks, start, start + length)
    for i, j in itertools.combinations(range(len(lanes)), 2):
        if (tracks[i], lanes[i]) == (tracks[j], lanes[j]):
            assert start[i] + length[i] <= start[j] or start[j] + length[j] <= start[i]
