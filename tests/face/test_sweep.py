import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest

from davsim._cases.model import Case
from davsim._cases.results.outcome import Outcome
from davsim._sweeps.journal import Journal
from davsim._sweeps.sources import dependencies
from davsim.base.errors import Error

GRID = "sweep . -DLOSE_TAIL --over TILE=128,256 --over n=100,256,300,1024 --jobs 2"
# Logs each call, and holds n=300 back for as long as the file `hold` exists.
WATCHED_GOLDEN = """
import os, time
from factors import FACTOR

def golden(x, n):
    with open({log!r}, "a") as log:
        print(n, os.getpid(), os.getppid(), __file__, file=log)
    while n == 300 and os.path.exists({hold!r}):
        time.sleep(0.05)
    return FACTOR * x
"""


@pytest.fixture
def grid(folder):
    """A case that needs a header and a module too. Gives the calls of its golden so far."""
    (folder / "include").mkdir()
    (folder / "scale.cpp").rename(folder / "include/scale.h")
    (folder / "scale.cpp").write_text('#include "include/scale.h"\n')
    (folder / "case.toml").write_text((folder / "case.toml").read_text() + "[defines]\nTILE = 256\n")
    (folder / "factors.py").write_text("FACTOR = 2")
    (folder / "ref.py").write_text(WATCHED_GOLDEN.format(log=str(folder / "log"), hold=str(folder / "hold")))
    (folder / "log").touch()
    return lambda: [line.split() for line in (folder / "log").read_text().splitlines()]


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@contextmanager
def running(*arguments, **keywords):
    with subprocess.Popen([sys.executable, "-m", *arguments], text=True, **keywords) as process:
        try:
            yield process
        finally:
            process.kill()


def held(calls):
    """Waits until both of the workers are held, which is when six of the eight candidates have been started."""
    return wait_for(lambda: len(both := [call for call in calls() if call[0] == "300"]) == 2 and both)


def test_a_search_drops_ranks_and_saves(folder, cli):
    line = "sweep . -DTRUST_LOOP --over defines.TILE=100,128..1024*2 --over n=512,600 --per n --best 2 --jobs 1"
    status, out, _ = cli(f"{line} --json r.json --junit j.xml")
    cases = json.loads(Path("r.json").read_text())["cases"]
    assert status == 0
    for n in (512, 600):
        group = [case for case in cases if case["point"]["n"] == n]
        assert [case["rank"] for case in group] == [1, 2, 3, None, None]
        assert [case["cycles"] for case in group[:3]] == sorted(case["cycles"] for case in group[:3])
        assert [(case["point"]["defines.TILE"], case["status"]) for case in group[3:]] == [
            (100, "error"),
            (1024, "failed"),
        ]
        assert cli(f"run best/n={n}-best-1.case.toml --json again.json").status == 0
        assert json.loads(Path("again.json").read_text())["cases"][0]["cycles"] == group[0]["cycles"]
    assert "note:" not in out and "a tile is whole repeats" in out and "race at scale.cpp" in out
    assert len(list(Path("best").iterdir())) == 4
    assert ElementTree.parse("j.xml").getroot().get("failures") == "2"


def test_coverage_shows_the_branch_that_no_shape_reached(folder, cli):
    status, out, _ = cli("sweep . --over n=256,512 --jobs 1 --coverage c.xml --results kept.jsonl")
    unreached = out.partition("never reached:")[2]
    assert status == 0 and "loads the tail" in unreached and "scales the tail" in unreached
    assert "vmuls(tile" not in unreached
    hits = {int(line.get("number")): line.get("hits") for line in ElementTree.parse("c.xml").iter("line")}
    assert (hits[17], hits[22]) == ("0", "2")

    status, out, err = cli("sweep . --over n=256,512,5 --jobs 1 --coverage c.info --results kept.jsonl --best 1")
    assert "different sizes were ranked together" in out
    assert status == 0 and "never reached" not in out and "2 of 3 results" in err
    assert {"SF:scale.cpp", "DA:17,1", "DA:22,2"} <= set(Path("c.info").read_text().split())


def test_a_killed_sweep_resumes_with_nothing_lost(grid, cli):
    status, table, _ = cli(GRID)
    assert status == 1 and table.endswith("7 passed, 1 failed\n") and len(grid()) == 8

    Path("log").write_text("")
    Path("hold").touch()
    with running("davsim", *GRID.split()) as sweep:
        workers = [call[1] for call in held(grid)]
        time.sleep(0.5)
        sweep.kill()
    wait_for(lambda: not any(map(alive, workers)))
    Path("hold").unlink()
    Path("log").write_text("")
    status, out, err = cli(GRID)
    assert (status, out) == (1, table)
    assert "resuming: 5 of 8" in err and sorted(call[0] for call in grid()) == ["1024", "300", "300"]


def test_a_case_that_kills_its_process_is_one_row(folder, cli):
    (folder / "ref.py").write_text("import os\ndef golden(x, n): return os.kill(os.getpid(), 9) if n == 1 else 2 * x")
    status, out, _ = cli("sweep . --over n=1,2 --jobs 1")
    assert status == 2 and "died 3 times (Killed)" in out and "1 passed, 1 could not run" in out


def test_a_dask_cluster_gives_the_local_table_though_a_worker_and_the_sweep_are_killed(grid, cli, tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    _, table, _ = cli(GRID)
    elsewhere = tmp_path_factory.mktemp("workers")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}
    ) as cluster:
        line = f"{GRID} --scheduler {cluster.scheduler_address}"
        worker = ["distributed.cli.dask_worker", cluster.scheduler_address, "--host=127.0.0.1", "--nthreads=1"]
        worker += ["--no-nanny", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        with running(*worker, cwd=elsewhere) as first, running(*worker, cwd=elsewhere) as second:
            wait_for(lambda: len(cluster.scheduler.workers) == 2)
            Path("log").write_text("")
            assert cli(line).out == table
            assert {int(call[2]) for call in grid()} == {first.pid, second.pid}
            assert all("/sent/" in call[3] for call in grid())

            for victim in ("sweep", "worker"):
                Path("log").write_text("")
                Path("hold").touch()
                with running("davsim", *line.split(), stdout=subprocess.PIPE) as sweep:
                    call = wait_for(lambda: next((call for call in grid() if call[0] == "300"), None))
                    [holder] = [process for process in (first, second) if process.pid == int(call[2])]
                    (sweep if victim == "sweep" else holder).send_signal(signal.SIGKILL)
                    Path("hold").unlink()
                    assert (cli(line).out if victim == "sweep" else sweep.stdout.read()) == table


def test_dependencies_are_what_the_case_can_reach(tmp_path):
    files = {
        "op/k.cpp": '#if A\n#  include "../common/a.h"\n#endif\n#include <lib/b.h>\n#include CHOSEN',
        "common/a.h": '#include "c.h"\n#include "../common/a.h"',
        "common/c.h": "",
        "inc/lib/b.h": "",
        "op/chosen.h": "",
        "op/ref.py": "import numpy, helpers.maths\ndef golden(): return load('table.npy')",
        "op/helpers/maths.py": "from constants import PI",
        "op/constants.py": "",
        "op/table.npy": "",
        "op/x.bin": "",
        "chips/mine.toml": 'base = "ours.toml"',
        "chips/ours.toml": 'base = "910B3"',
    }
    for name, text in (files | {"op/private.h": "", "inc/unused.h": ""}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    case = Case(
        kernel="op/k.cpp",
        include_dirs=["inc"],
        defines={"CHOSEN": '"chosen.h"'},
        golden="op/ref.py",
        args={"x": "op/x.bin:f16[4]"},
        chip="chips/mine.toml",
    )
    found = dependencies([case.with_paths(lambda path: str(tmp_path / path))])
    assert sorted(os.path.relpath(path, tmp_path) for path in found) == sorted(files)


def test_an_edited_header_makes_stored_results_stale(grid, cli):
    line = "sweep . --over n=256 --results kept.jsonl"
    assert cli(line).status == cli(line).status == 0 and len(grid()) == 1
    header = Path("include/scale.h")
    header.write_text(header.read_text().replace("(half)2", "(half)3"))
    assert cli(line).status == 1


def test_the_journal_survives_a_torn_line_and_spares_other_files(tmp_path, data):
    path = tmp_path / "results.jsonl"
    path.write_bytes((data / "v1/results.jsonl").read_bytes() + b'{"name": "cut sh')
    Journal(path, ours=False).add("new", "case", Outcome(status="failed", reason="race"))
    outcomes = Journal(path, ours=False).outcomes
    assert [(key, outcome.status, outcome.cycles) for key, outcome in outcomes.items()] == [
        ("old", "passed", 1234),
        ("new", "failed", None),
    ]
    path.write_text("precious")
    with pytest.raises(Error, match="does not hold the results of a sweep"):
        Journal(path, ours=False)
    assert path.read_text() == "precious"
