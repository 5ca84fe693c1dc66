"""Many processes on one cache, damage to it, and writes that cannot finish."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from davsim._cases.results.outcome import Outcome
from davsim._sweeps.journal import Journal
from davsim.base.errors import Error
from davsim.base.files import cache_folder

COMMAND = [sys.executable, "-m", "davsim", "run", "case.toml", "--no-check", "--no-timing"]


def test_eight_processes_share_one_new_cache_and_damage_is_repaired(folder, cli):
    # With the simulator's compiled code, which would take each of the eight half a minute to make.
    assert cli(" ".join(COMMAND[3:])).status == 0
    (folder / "cache/numba").mkdir(parents=True)
    for entry in cache_folder("numba").iterdir():
        (folder / "cache/numba" / entry.name).symlink_to(entry)
    environment = os.environ | {"DAVSIM_CACHE_DIR": str(folder / "cache")}

    def run(count):
        processes = [subprocess.Popen(COMMAND, env=environment, stdout=subprocess.PIPE) for _ in range(count)]
        return {(process.communicate()[0], process.returncode) for process in processes}

    [(clean, status)] = run(8)
    assert status == 0 and b"PASSED" in clean
    built = [path for path in (folder / "cache").rglob("*") if path.is_file() and path.parent.name != "numba"]
    assert any(path.suffix == ".so" for path in built)
    for path in [*built, *(folder / "cache/numba").glob("_decode-*")]:
        content = path.read_bytes()
        path.unlink()  # It may be a link into the real cache.
        path.write_bytes(content[: len(content) // 2])
    assert run(1) == {(clean, 0)}


@pytest.fixture
def room():
    """Sets how large a file this process can write, which is how a full disk looks to it."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size_bytes: resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes or limits[0], limits[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("flag", ["--trace", "--html", "--json", "--junit", "--save-outputs", "--coverage"])
def test_a_full_disk_leaves_the_old_file(folder, capsys, room, flag):
    from davsim._cli import main

    assert main(["run", ".", flag, "file"]) == 0
    before = {path: path.read_bytes() for path in folder.iterdir()}
    room(len(before[folder / "file"]) // 2)
    status = main(["run", ".", "--seed", "1", flag, "file"])
    room(None)
    assert status == 2 and "file: cannot write" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_full_disk_leaves_whole_results(tmp_path, room):
    journal = Journal(tmp_path / "results", ours=False)
    journal.add("first", "case", Outcome(status="passed", reason=""))
    room(journal.path.stat().st_size + 10)
    with pytest.raises(Error, match="run again to resume"):
        journal.add("second", "case", Outcome(status="passed", reason=""))
    room(None)
    assert [json.loads(line).get("key") for line in Path(journal.path).read_text().splitlines()] == [None, "first"]
