"""Closed pipes, full disks, odd paths and linked folders: none blames the kernel, and none hides a case."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import davsim
from davsim._cases.casefile import find_cases, read_case
from davsim._cases.expressions import Scope
from davsim._sweeps.grid import candidates
from davsim.frontend.clang import toolchain

RUN = "run case.toml --no-timing --json out.json"


def start(line, **streams):
    command = [sys.executable, "-m", "davsim", *line.split()]
    return subprocess.run(command, text=True, check=False, **{"stderr": subprocess.PIPE, **streams})


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("line", [RUN, "--help", "--version", "chips"])
def test_a_closed_pipe_is_not_the_kernels_fault(folder, closed_pipe, line):
    Path("ref.py").write_text("def golden(x):\n    print(x, flush=True)\n    return 2 * x\n")
    done = start(line, stdout=closed_pipe)
    assert (done.returncode, "Broken pipe" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert line != RUN or json.loads(Path("out.json").read_text())["ok"]


def test_a_full_device_for_output_and_no_stream_for_errors(folder, closed_pipe, cli):
    with Path("/dev/full").open("w") as full:
        done = start("chips", stdout=full)
    assert done.returncode == 2
    assert done.stderr == "davsim: error: cannot write to standard output: No space left on device\n"
    assert start("run nowhere.cpp", stderr=closed_pipe).returncode == 2
    assert start("run --no-such-flag", stderr=closed_pipe).returncode == 2
    finished = cli("chips --json /dev/full")
    assert (finished.status, "/dev/full: cannot write" in finished.err) == (2, True)


def test_a_compiler_with_no_room_does_not_blame_the_source(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(davsim.FileError, match="the compiler cannot write"):
            toolchain.clang(["-xc", "-c", "-o", tmp_path / "a.o", "-"], "int a[1000] = {1};")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_kill_while_writing_leaves_only_the_old_file(tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.xfail("this file system has no nameless files")
    (tmp_path / "file").write_text("old")
    script = (
        "import os, signal\nfrom davsim.base.files import replacing\n"
        "with replacing('file') as new:\n new.write_text('new'); os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == -signal.SIGKILL
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_a_gbk_source_in_an_odd_folder(folder, cli):
    odd = folder / os.fsdecode(b"a;b 'c' \"d\"\n\xb2\xe2")
    odd.mkdir()
    for name in ("case.toml", "ref.py"):
        shutil.copy(name, odd)
    # The last byte of this character is a backslash, which would join the next line to the comment.
    source = Path("scale.cpp").read_text().replace("#define TILE 256", "// \u4e57\n#define TILE 256")
    (odd / "scale.cpp").write_bytes(source.encode("gbk"))
    assert cli("run --no-timing --json out.json", odd).status == 0
    assert json.loads(Path("out.json").read_text())["cases"][0]["name"] == f"{odd.name}/case.toml"


def test_linked_folders_are_searched_once(tmp_path):
    suite = tmp_path / "suite"
    for case in ("suite/own", "store/far"):
        (tmp_path / case).mkdir(parents=True)
        (tmp_path / case / "case.toml").touch()
    links = {"alias": "own", "far": "../store/far", "far_again": "far", "own/loop": "..", "far/back": suite}
    for link, target in links.items():
        (suite / link).symlink_to(target)
    assert find_cases(suite) == [suite / "far/case.toml", suite / "own/case.toml"]
    (suite / "gone").symlink_to("../store/gone")
    with pytest.raises(davsim.FileError, match="gone: this link leads nowhere"):
        find_cases(suite)


def test_a_condition_may_name_any_axis(folder):
    kept = candidates(
        read_case("case.toml"), {"seed": "4..7", "defines.TILE": "128,256"}, ["seed > 5 and defines.TILE > 128"]
    )
    assert [(case.setting("seed"), case.defines["TILE"]) for case in kept] == [(6, 256), (7, 256)]


def test_every_kind_of_space_in_a_shape():
    assert Scope({}).numbers("3,\u00a04 *\u30002,\u202f5") == [3, 8, 5]


def test_type_codes_that_count_bits_or_bytes():
    for code in ("f2", "f4", "i1", "u2", "<i8", "=f8", "<u4"):
        assert davsim.output(1, code).dtype == np.dtype(code)
    with pytest.warns(UserWarning, match="int8 to davsim and int64 to numpy"):
        assert davsim.output(1, "i8").dtype == np.int8
    with pytest.raises(davsim.ArgumentError, match="for numpy's meaning write 'int32'"):
        davsim.output(1, "i4")
