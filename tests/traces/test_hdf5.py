import dataclasses
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from davsim._cli import main
from davsim.base.errors import FileError
from davsim.traces.stored import hdf5
from support.recordings import pipeline


def assert_same(a, b):
    for field in dataclasses.fields(a):
        left, right = getattr(a, field.name), getattr(b, field.name)
        if isinstance(left, np.ndarray):
            assert left.dtype == right.dtype and np.array_equal(left, right), field.name
        elif field.name == "machine":
            assert left.describe() == right.describe()
        elif field.name == "timing" and left is not None:
            assert_same(left, right)
        else:
            assert left == right, field.name


@pytest.fixture
def path(tmp_path):
    hdf5.save(pipeline(), tmp_path / "t.h5")
    return tmp_path / "t.h5"


def refusal(path):
    with pytest.raises(FileError) as caught:
        hdf5.load(path)
    assert str(path) in str(caught.value)
    return str(caught.value)


def test_round_trip(path):
    loaded = hdf5.load(path)
    assert_same(loaded, pipeline())
    assert loaded.findings[0]._rows == (3,)


def test_a_trace_of_version_1_can_still_be_checked_and_reported(tmp_path, capsys):
    """Its kernel copies 64 floats from an array of 56, and computes on them without waiting for the copy."""
    sample = str(Path(__file__).with_name("version1.h5"))
    assert main(["check", sample]) == 1
    printed = capsys.readouterr().out
    assert "error[race]" in printed and "warning[out-of-bounds]" in printed and "racy.cpp:6   vabs(tile" in printed
    assert main(["report", sample, "--chip", "910B1", "--html", str(tmp_path / "r.html")]) == 0
    assert "Output z" in (tmp_path / "r.html").read_text()


def test_round_trip_with_no_rows_no_timing_and_a_name_that_is_not_unicode(tmp_path):
    recording = dataclasses.replace(pipeline(0, file="\udcff.cpp"), timing=None, findings=[])
    hdf5.save(recording, tmp_path / "t.h5")
    assert_same(hdf5.load(tmp_path / "t.h5"), recording)


def test_files_are_compressed_and_reproducible(tmp_path):
    recording = pipeline(10_000)
    for name in "ab":
        hdf5.save(recording, tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert (tmp_path / "a").stat().st_size < recording.rows.nbytes / 5


def test_a_failed_save_keeps_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(TypeError):
        hdf5.save(dataclasses.replace(pipeline(), sources={"k": object()}), path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_missing_empty_and_foreign_files(tmp_path):
    path = tmp_path / "t.h5"
    assert "No such file" in refusal(path)
    assert "directory" in refusal(tmp_path)
    path.write_bytes(b"")
    assert "empty" in refusal(path)
    path.write_text("{}")
    assert "not an HDF5 file" in refusal(path)
    with h5py.File(path, "w") as file:
        file["weights"] = [1.0]
    assert "not a davsim trace" in refusal(path)


@pytest.mark.parametrize("keep", [8, 30, 100, 5000, -1])
def test_truncated(path, keep):
    path.write_bytes(path.read_bytes()[:keep])
    assert "truncated" in refusal(path)


def test_newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = hdf5.VERSION + 1
    assert "upgrade davsim" in refusal(path)


@pytest.mark.parametrize(
    ("column", "index", "value", "cause"),
    [
        *(
            (f"rows/{name}", 0, 99, f"rows/{name}")
            for name in ("op", "kind", "pipe", "core", "launch", "site", "event")
        ),
        ("rows/operand_start", 0, 2, "operands"),
        ("rows/access_count", 0, 7, "footprint"),
        ("rows/channel", 1, -1, "rows/channel"),
        ("rows/event", 2, 0, "signal"),
        ("rows/event", 2, 5, "wait before its signal"),
        ("accesses/space", 0, 50, "accesses/space"),
        ("accesses/stride", 0, -32, "accesses/stride"),
        ("accesses/address", 1, 1 << 20, "outside its memory"),
        ("accesses/address", 0, -32, "outside its memory"),
        ("order", 0, 1, "twice"),
        ("timing/end", 0, -5, "timing/end"),
    ],
)
def test_values_that_would_index_outside_an_array(path, column, index, value, cause):
    with h5py.File(path, "r+") as file:
        file[column][index] = value
    assert cause in refusal(path)


@pytest.mark.parametrize("replacement", [None, np.zeros(3, "i2"), np.zeros(8), h5py.SoftLink("/rows/core")])
def test_columns_of_the_wrong_form(path, replacement):
    with h5py.File(path, "r+") as file:
        del file["rows/op"]
        if replacement is not None:
            file["rows/op"] = replacement
    assert "/rows" in refusal(path)


@pytest.mark.parametrize("change", [{"sites": 3}, {"launches": [{}]}, {"machine": {}}, {"sources": {"k": 1}}])
def test_descriptions_of_the_wrong_form(path, change):
    with h5py.File(path, "r+") as file:
        description = json.loads(file.pop("description")[()].tobytes()) | change
        file["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    assert "corrupt" in refusal(path)


@settings(max_examples=60)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_damaged_byte_is_refused_or_harmless(tmp_path, where, flip):
    path = tmp_path / "t.h5"
    if not path.exists():
        hdf5.save(pipeline(), path)
    data = bytearray(path.read_bytes())
    data[int(where * len(data))] ^= flip
    (tmp_path / "bad.h5").write_bytes(data)
    try:
        assert_same(hdf5.load(tmp_path / "bad.h5"), pipeline())
    except FileError as error:
        assert "bad.h5" in str(error)
