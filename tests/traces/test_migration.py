"""Stored traces of each version. The expected findings and cycles are those that the writer of each file gave.

The two kernels of version 1 each store a result without waiting for the vector unit, and neither sets the mask.
Version 2 has the first of them again, built with later headers. Version 3 has a graph of two tasks with no edge.
"""

import json
import shutil
from pathlib import Path

import h5py
import pytest

from davsim._cli import main
from davsim.traces.stored import hdf5
from davsim.traces.stored.migration import from_version_1

HERE = Path(__file__).parent
EVENT = "<AscendC::HardEvent::V_MTE3>(EVENT_ID0);"
ASCEND_C = f"AscendC::SetFlag{EVENT} AscendC::WaitFlag{EVENT}"
PTO = "set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);"
SAMPLES = {
    "version1_ascendc.h5": (ASCEND_C, "2,796 cycles"),
    "version1_pto.h5": (PTO, "2,592 cycles"),
    "version2.h5": (ASCEND_C, "2,818 cycles"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gives_its_finding_fix_and_retimed_cycles(name, capsys):
    fix, cycles = SAMPLES[name]
    assert main(["check", str(HERE / name)]) == 1
    printed = capsys.readouterr().out
    assert "error[race]" in printed and fix in printed and "1 error in" in printed and "warning" not in printed
    assert main(["report", str(HERE / name), "--chip", "910B1"]) == 0
    printed = capsys.readouterr().out
    assert cycles in printed
    assert ("high-level calls (Sigmoid)" in printed) == (fix == ASCEND_C)


def test_there_is_a_sample_of_every_version():
    versions = set()
    for path in HERE.glob("version*.h5"):
        with h5py.File(path) as file:
            versions.add(int(file.attrs["version"]))
    assert versions == set(range(1, hdf5.VERSION + 1))


def test_a_sample_of_a_graph_gives_its_missing_edge_and_its_tasks(capsys):
    assert main(["check", str(HERE / "version3.h5")]) == 1
    printed = capsys.readouterr().out
    assert "task 1 reads y[0x0000:0x0100] while task 0 may still be writing it" in printed
    assert "graph.py:101" in printed and "make task 1 wait for task 0" in printed and "1 error in" in printed
    assert main(["report", str(HERE / "version3.h5")]) == 0
    assert "6,836 cycles" in capsys.readouterr().out


def test_a_migrated_trace_is_saved_whole(tmp_path):
    old = hdf5.load(HERE / "version1_ascendc.h5")
    hdf5.save(old, tmp_path / "new.h5")
    new = hdf5.load(tmp_path / "new.h5")
    assert (new.sites, new.launches) == (old.sites, old.launches)
    assert new.launches[0].conventions == hdf5.load(HERE / "version2.h5").launches[0].conventions


def test_what_a_load_feeds_is_parted_from_the_traits():
    site = {"frames": [["k.cpp", 1, "k", False]], "feeds": ["branch", "literal", "outlined"]}
    (migrated,) = from_version_1({"sites": [site], "launches": []})["sites"]
    assert (migrated["feeds"], migrated["traits"]) == (["branch"], ["literal", "outlined"])


def test_a_header_of_the_users_own_states_no_trait():
    site = {"frames": [["/mine/include/ascendc/high_level/f.h", 1, "EnQue", False]]}
    (migrated,) = from_version_1({"sites": [site], "launches": []})["sites"]
    assert (migrated["traits"], migrated["high_level_call"]) == ([], "")


@pytest.mark.parametrize("language", ["cce", "dump"])
def test_a_vendor_dump_is_still_known_as_one(language):
    migrated = from_version_1({"sites": [], "launches": [{"language": language}]})
    assert migrated["is_vendor_dump"] == (language == "dump")
    assert ("mask" in migrated["launches"][0]["conventions"].get("managed_registers", ())) == (language == "dump")


@pytest.mark.parametrize("damage", [{"sites": 3}, {"sites": [{"frames": [[1]]}]}, {"launches": ["k"]}])
def test_a_damaged_description_of_version_1_is_a_clear_error(damage, tmp_path, capsys):
    path = shutil.copy(HERE / "version1.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        description = json.loads(file.pop("description")[:].tobytes()) | damage
        file["description"] = bytearray(json.dumps(description).encode())
    assert main(["check", path]) == 2
    assert "the trace is corrupt" in capsys.readouterr().err
