"""A stored result is reused only while everything that its golden and its build read is unchanged."""

import json
from pathlib import Path

import pytest

from davsim._cases.results.outcome import Outcome
from davsim._sweeps.journal import Journal
from davsim._sweeps.reads import state_of

SWEEP = "sweep case.toml --over n=16,32 --jobs 1 --results results.jsonl --no-timing --no-precision"
GOLDEN = """
import importlib, os, pathlib, sys, tempfile
far = pathlib.Path(__file__).parent / "F A R".replace(" ", "")
sys.path.append(str(far))
helper = importlib.import_module("far_helper")

def golden(x):
    with tempfile.TemporaryDirectory() as scratch:
        pathlib.Path(scratch, "own").write_text("0")
        total = int(pathlib.Path(scratch, "own").read_text()) + helper.CODE + helper.DATA
    total += int((far / f"{len(x)}.txt").read_text()) + len(list((far / "parts").iterdir()))
    return 2 * x + total + int(os.environ.get("GOLDEN_BIAS", 0))
"""
HELPER = "import pathlib\nCODE = 0\nDATA = int(pathlib.Path(__file__).with_suffix('.txt').read_text())\n"


def test_whatever_was_read_makes_a_result_stale(folder, cli, monkeypatch):
    far = folder / "FAR"
    (far / "parts").mkdir(parents=True)
    for name, text in {"far_helper.py": HELPER, "far_helper.txt": "0", "16.txt": "0", "32.txt": "0", "h.h": ""}.items():
        (far / name).write_text(text)
    (folder / "ref.py").write_text(GOLDEN)
    computed_include = "#define TEXT(name) #name\n#include TEXT(FAR/h.h)\n"
    (folder / "scale.cpp").write_text(computed_include + (folder / "scale.cpp").read_text())
    assert cli(SWEEP).status == 0
    stored = Path("results.jsonl").read_text()

    def reused():
        return len(Journal(Path("results.jsonl"), ours=False).outcomes)

    assert reused() == 2
    for name, left in {"far_helper.py": 0, "far_helper.txt": 0, "32.txt": 1, "h.h": 0}.items():
        before = (far / name).read_text()
        (far / name).write_text(before + "\n")
        assert reused() == left, name
        (far / name).write_text(before)
    (far / "parts/new").touch()
    assert reused() == 0
    (far / "parts/new").unlink()
    assert "2 of 2 results are already stored" in cli(SWEEP).err
    assert Path("results.jsonl").read_text() == stored
    monkeypatch.setenv("GOLDEN_BIAS", "100")
    finished = cli(SWEEP)
    assert (finished.status, "2 failed" in finished.out) == (1, True)


def test_what_another_program_worked_out_is_never_reused(folder, cli):
    (folder / "ref.py").write_text(
        "import subprocess\ndef golden(x):\n    return int(subprocess.check_output(['echo', '2'])) * x\n"
    )
    assert cli(SWEEP).status == 0
    assert Journal(Path("results.jsonl"), ours=False).outcomes == {}


@pytest.mark.parametrize(("lost", "left"), [("first", []), ("second", ["first", "third"])])
def test_a_lost_line_takes_the_results_that_relied_on_its_reads(tmp_path, lost, left):
    journal, name = Journal(tmp_path / "results", ours=False), f"file:{__file__}"
    for key in ("first", "second", "third"):
        journal.add(key, "case", Outcome(status="passed", reason="", reads={name: state_of(name)}))
    lines = journal.path.read_text().splitlines(keepends=True)
    journal.path.write_text("".join(line for line in lines if json.loads(line).get("key") != lost))
    assert list(Journal(journal.path, ours=False).outcomes) == left
