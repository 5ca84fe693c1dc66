"""Streams that TVM's own compiler and runtime made, with what VTA's own simulator did."""

import json
import statistics

import numpy as np
import pytest

import davsim
from davsim._cli import main
from davsim.isa.model.records import WRITE, Kind
from support import shared

STREAMS = sorted(shared("vta").glob("isa_*/*.npz"))
THREADED = [path for path in STREAMS if "vthread" in path.name]
DEADLOCK = shared("vta/deadlock_isa_0.0.2.npz")


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def load(path):
    arrays = dict(np.load(path))
    buffers = [arrays[f"before_{i}"] for i in range(len(arrays["buf_addr"]))]
    dram = {int(arrays["uop_addr"]): arrays["uop"], **dict(zip(arrays["buf_addr"].tolist(), buffers, strict=True))}
    return arrays, json.loads(str(arrays["meta"])), dram, buffers


@pytest.mark.parametrize("schedule", ["program", "adversarial"])
@pytest.mark.parametrize("path", STREAMS, ids=name_of)
def test_bytes_and_counters(path, schedule):
    arrays, meta, dram, buffers = load(path)
    result = davsim.run_vta(arrays["insn"].tobytes(), dram, version=meta["hw_ver"], schedule=schedule)
    assert result.findings == [], str(result)
    for i, buffer in enumerate(buffers):
        np.testing.assert_array_equal(buffer, arrays[f"after_{i}"])
    assert (meta["fsim_counters"] or {}).items() <= result.counters.items()


def test_cycles_are_near_the_published_counts():
    errors = [
        abs(davsim.run_vta(arrays["insn"], dram, meta["hw_ver"]).cycles / meta["published_tsim_cycles"] - 1)
        for arrays, meta, dram, _ in map(load, STREAMS)
        if meta.get("published_tsim_cycles")
    ]
    assert statistics.median(errors) <= 0.25


def test_deadlock_needs_no_memory():
    [finding] = davsim.run_vta(np.load(DEADLOCK)["insn"].tobytes(), {}, "0.0.2").findings
    assert finding.kind == "deadlock"
    assert len(finding.locations) >= 2
    assert all("pop_" in location.text for location in finding.locations)


def test_command_line(tmp_path, capsys):
    trace, page = str(tmp_path / "t.h5"), tmp_path / "t.html"
    assert main(["run", str(THREADED[0]), "--trace", trace]) == 0
    assert "match the golden" in capsys.readouterr().out
    assert main(["check", trace]) == 0
    assert main(["report", trace, "--html", str(page)]) == 0
    assert "GEMM" in page.read_text()
    assert main(["run", str(DEADLOCK)]) == 1
    assert "error[deadlock]" in capsys.readouterr().out


def token_pairs(rows):
    """For each token, the instruction and the bit that push it, and those that pop it."""
    for wait in rows[rows["kind"] == Kind.WAIT]:
        signal = rows[wait["event"]]
        push, pop = (6, 3) if signal["pipe"] < wait["pipe"] else (5, 4)
        yield (signal["site"], push), (wait["site"], pop)


def has_unordered_conflict(recording):
    """By brute force: whether two instructions that share a written byte have no path of tokens between them."""
    rows, before, last = recording.rows, {}, {}
    for row in recording.order.tolist():
        parents = [last.get(rows["pipe"][row])] + [rows["event"][row]] * int(rows["kind"][row] == Kind.WAIT)
        before[row] = {row}.union(*(before[parent] for parent in parents if parent is not None))
        last[rows["pipe"][row]] = row
    touched = {row: units(recording.footprint(row)) for row in before if rows["access_count"][row]}
    return any(
        first not in before[second] and second not in before[first] and touched[first][1] & touched[second][0]
        for first in touched
        for second in touched
    )


def units(accesses):
    """The 16 B units touched, and those written."""
    touched, written = set(), set()
    for a in accesses:
        outer, inner = np.arange(a["outer_count"]) * a["outer_stride"], np.arange(a["count"]) * a["stride"]
        addresses = a["address"] + outer[:, None, None] + inner[:, None] + np.arange(0, a["size"], 16)
        found = (addresses.ravel() // 16 * 8 + a["space"]).tolist()
        touched.update(found)
        written.update(found if a["mode"] & WRITE else ())
    return touched, written


@pytest.mark.parametrize("path", THREADED, ids=name_of)
def test_clearing_a_needed_token_is_a_race(path):
    arrays, meta, dram, _ = load(path)
    races = 0
    for pair in token_pairs(davsim.run_vta(arrays["insn"], dram, meta["hw_ver"]).trace._recording.rows):
        insn = arrays["insn"].copy()
        for index, bit in pair:
            insn[index, 0] ^= 1 << bit
        result = davsim.run_vta(insn, load(path)[2], meta["hw_ver"], timing=False)
        is_race = any(finding.kind == "race" for finding in result.findings)
        assert is_race == has_unordered_conflict(result.trace._recording)
        races += is_race
    assert races >= 3


@pytest.mark.parametrize("path", STREAMS, ids=name_of)
def test_the_other_version_is_named(path):
    arrays, meta, dram, _ = load(path)
    with pytest.raises(davsim.ArgumentError, match=f"decodes only as version {meta['hw_ver']}"):
        davsim.run_vta(arrays["insn"], dram, {"0.0.1": "0.0.2", "0.0.2": "0.0.1"}[meta["hw_ver"]])
