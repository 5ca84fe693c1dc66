import re
from pathlib import Path

import numpy as np
import pytest

from davsim._cli import main
from davsim.frontend.clang import toolchain
from davsim.frontend.source.library import INCLUDE
from davsim.hosts.acl.calls.interfaces import Interfaces
from davsim.hosts.acl.program import handlers
from davsim.hosts.cxx import compiler
from davsim.hosts.cxx.calls import declarations, declared_calls
from davsim.traces.stored import hdf5
from support.kernels import kernel_file
from support.programs import execute, marks

FILES = [Path(__file__).parent / "programs" / name for name in ("main.cpp", "kernels.asc")]


@pytest.fixture
def run(capfd, tmp_path):
    return lambda steps, *flags: execute(capfd, tmp_path, *FILES, *flags, "--", *steps.split())


def test_launches_share_memory_and_one_trace(run, tmp_path, capfd):
    done = run("start scale end fetch print elapsed", "--trace", tmp_path / "all.h5")
    assert (done.status, done.findings) == (0, [])
    assert "values 30 100\n" in done.text
    assert [launch["kernel"] for launch in done.launches] == ["scale<float, 2>", "scale<float, 5>"]
    assert float(re.search(r"elapsed (.*)", done.text)[1]) == pytest.approx(done.time_us, rel=1e-4)
    recording = hdf5.load(tmp_path / "all.h5")
    assert np.bincount(recording.rows["launch"]).tolist() == [launch["instructions"] for launch in done.launches]
    assert recording.timing.cycles == sum(launch["cycles"] for launch in done.launches)
    assert recording.timing.start[recording.rows["launch"] == 1].min() >= done.launches[0]["cycles"]
    assert main(["check", str(tmp_path / "all.h5")]) == 0


def test_a_race_in_a_later_launch_is_in_the_trace(run, tmp_path, capfd):
    done = run("scale racy racy", "--trace", tmp_path / "all.h5")
    assert done.status == 1
    assert [(found["kind"], marks(found)) for found in done.findings] == [("race", {"racy: first", "racy: second"})]
    assert [len(launch["findings"]) for launch in done.launches] == [0, 0, 1, 1]
    assert done.text.count("error[race]") == 1
    assert main(["check", str(tmp_path / "all.h5")]) == 1
    assert "racy: second" in capfd.readouterr().out
    assert run("racy", "--suppress", "race").status == run("racy", "--no-check").status == 0


def test_the_page_marks_a_race_in_its_own_launch(run, monkeypatch):
    saved = []
    monkeypatch.setattr("davsim._cases.results.artifacts.save_page", lambda _, result: saved.append(result))
    run("scale racy", "--html", "unused.html")
    [result] = saved
    [race], recording = result.findings, result.trace._recording
    assert {recording.launches[number].kernel for number in recording.rows["launch"][list(race._rows)]} == {"racy"}


def test_arguments_of_every_kind_arrive(run):
    done = run("show by_name")
    assert done.status == 0
    assert "show 1 -3 1.5 7 0.25 5 2.5 1\n" in done.text
    assert "show 1 4 2 1 2 9 3 0\n" in done.text


def test_kernels_run_on_the_cores_that_they_declare(run):
    assert re.findall(r"^(on.*: .*)", run("cores").text, re.MULTILINE) == [
        "on_cube: cube",
        *("one_to_one: cube", "one_to_one: vector 0 of 1"),
        *("one_to_two: cube", "one_to_two: vector 0 of 2", "one_to_two: vector 1 of 2"),
    ]
    assert {launch["core"] for launch in run("cores", "--core", "vector").launches} == {"vector"}


def test_a_flag_outlasts_its_launch(run):
    assert "sync 0" in run("raise_flag stuck sync").text
    done = run("stuck sync scale sync fetch print")
    assert (done.status, [found["kind"] for found in done.findings]) == (1, ["deadlock"])
    assert re.search(r"sync 507035.*sync 0.*values 30", done.text, re.DOTALL)


def test_a_program_that_launches_none_of_its_kernels_is_not_judged(run, capfd, tmp_path):
    done = run("fetch print")
    assert (done.status, done.ok, "not judged: no kernel was launched" in done.text) == (2, False, True)
    assert run("exit").status == 1
    main_only = "int main() { return 0; }\n"
    assert execute(capfd, tmp_path, kernel_file(main_only)).status == 0
    unused_template = "template <class T> __global__ __aicore__ void unused(__gm__ T* x) { x[0] = 1; }\n"
    assert execute(capfd, tmp_path, kernel_file(unused_template + main_only)).status == 2


def test_the_run_says_that_it_does_not_stop_on_failure(run):
    done = run("stop_on_failure scale")
    assert (done.status, len(done.notes)) == (0, 1)
    assert "note: aclrtSetStreamFailureMode(ACL_STOP_ON_FAILURE) is ignored" in done.text


def test_captured_work_runs_only_when_it_is_executed(run):
    done = run("capture fork join captured fetch print replay replay sync fetch print")
    assert (done.status, done.findings) == (0, [])
    assert re.findall(r"values (\d+)", done.text) == ["3", "300"]
    for steps in ("capture sync", "captured", "capture fork captured"):
        assert [found["kind"] for found in run(steps).findings] == ["state"]


def test_queries_copies_and_threads(run):
    done = run("query copy_around thread sync fetch print half_written unwritten", "--chip", "910B1", "--no-timing")
    assert (done.status, done.findings, done.cycles) == (0, [], None)
    assert "Ascend910B1 24 48 1 1.5 k<<<1>>>(x) is only text\ncopied 1 0 3 5\n" in done.text
    assert "values 30 100" in done.text


@pytest.mark.parametrize(
    ("steps", "finding", "words", "lines"),
    [
        ("past", "error out-of-bounds", "4 B past the end of x (512 B)", {"past: copy", "x: allocation"}),
        ("past_pinned", "error out-of-bounds", "reads pinned[", {"past_pinned: copy"}),
        ("no_room", "error out-of-bounds", "4 B fit", {"no_room: copy"}),
        ("free fetch", "error out-of-bounds", "reads x after it was freed", {"fetch: copy", "free: call"}),
        ("free racy", "error out-of-bounds", "after it was freed", {"free: call"}),
        ("free free", "error state", "frees x again", {"free: call"}),
        ("free_inside", "error bad-operand", "32 B into x", {"free_inside: call", "x: allocation"}),
        ("free_pinned", "error bad-operand", "host memory", {"free_pinned: call"}),
        ("destroy racy", "error state", "after it was destroyed", {"destroy: call"}),
        ("elapsed", "error state", "not been recorded", {"elapsed: call"}),
        ("no_blocks", "error bad-operand", "0 blocks", {"no_blocks: launch"}),
        ("touch", "error crash", "used x as if it were host memory", set()),
        ("wild", "error crash", "SIGSEGV", {"wild: copy"}),
        ("abort", "error crash", "SIGABRT", set()),
        ("scale sync backwards", "warning bad-operand", "told DEVICE_TO_HOST", {"backwards: copy"}),
        ("scale fetch", "error race", "may still be writing", {"fetch: copy"}),
        ("scale sync unwritten", "warning uninitialized", "none of which", {"unwritten: copy"}),
        (
            "garbage sync fetch",
            "error uninitialized",
            "512 bytes of x, 256 of which",
            {"garbage: store", "fetch: copy"},
        ),
    ],
)
def test_misuse_is_a_finding_at_the_hosts_line(run, steps, finding, words, lines):
    done = run(steps)
    [found] = done.findings
    assert (f"{found['severity']} {found['kind']}", marks(found)) == (finding, lines)
    assert words in found["message"]
    assert done.status == (found["severity"] == "error")


def test_a_failing_program_fails(run):
    done = run("exit")
    assert (done.status, done.program_status, done.findings) == (1, 3, [])
    assert "no kernel was launched" in done.text


def test_every_declared_call_is_served():
    only_declared = declarations((INCLUDE / "host/acl/not_modelled.h").read_text())
    assert set(declared_calls()) - set(only_declared) == set(handlers(Interfaces([])))


def test_c_sources_objects_and_libraries(capfd, tmp_path):
    for name, value in (("first", 1), ("second", 20)):
        toolchain.clang(["-xc", "-c", "-", "-o", tmp_path / f"{name}.o"], f"int {name}(void) {{ return {value}; }}")
    toolchain.link([tmp_path / "second.o"], tmp_path / "libsecond.so")
    source = kernel_file(
        '#include <stdio.h>\n#include "acl/acl.h"\nint first(void), second(void);\n'
        'int main(int n, char** v) { printf("%d %s\\n", first() + second() + MORE, v[1]); return aclInit(0); }',
        ".c",
    )
    flags = ["-L", tmp_path, "-lsecond", "-lascendcl", "-DMORE=300"]
    done = execute(capfd, tmp_path, source, tmp_path / "first.o", *flags, "--", "--json")
    assert (done.status, done.text.count("321 --json\n")) == (0, 1)
    done = execute(capfd, tmp_path, source, "-DMORE=300")
    assert done.status == 2
    assert "that define:\n  first\n  second" in done.text


@pytest.mark.skipif(not Path("/usr/include/gtest").is_dir(), reason="GoogleTest is not installed")
def test_the_systems_googletest_links(capfd, tmp_path):
    assert compiler.has_libstdcxx()
    source = kernel_file(
        '#include <gtest/gtest.h>\n__global__ __aicore__ void hello() { printf("hello\\n"); }\n#include "acl/acl.h"\n'
        "TEST(A, passes) { aclrtSetDevice(0); hello<<<2>>>(); }\nTEST(A, fails) { FAIL(); }"
    )
    done = execute(capfd, tmp_path, source, "-lgtest", "-lgtest_main", "--", "--gtest_filter=*passes")
    assert (done.status, done.text.count("hello\n")) == (0, 2)
    assert execute(capfd, tmp_path, source, "-lgtest", "-lgtest_main").status == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("__global__ __aicore__ void k() {}", "no file defines main()"),
        ("int main() {\n  oops;\n}", ".cpp:2: error: use of undeclared identifier 'oops'"),
        (
            '#include "acl/acl.h"\nint main() { aclrtBinaryUnLoad(); aclmdlUnload(1); }',
            "'aclmdlUnload' is not in the part",
        ),
        ("__global__ __aicore__ void k() {}\nint main() { k(); }", ".cpp:1: the host calls k without <<<"),
        ('#include "aclrtlaunch_k.h"\nint main() { aclrtlaunch_k(1, 0); }', "no file defines the kernel k"),
    ],
)
def test_what_cannot_run_is_said(capfd, tmp_path, text, words):
    done = execute(capfd, tmp_path, kernel_file(text))
    assert done.status == 2
    assert words in done.text


def test_bad_files_are_refused(capfd, tmp_path):
    (tmp_path / "notes.txt").touch()
    for arguments, words in [
        ([tmp_path / "absent.cpp"], "no such file"),
        ([tmp_path], "is a folder"),
        ([tmp_path / "notes.txt"], "not a source file"),
        ([FILES[0], "--trace", FILES[0]], "would overwrite"),
        ([*FILES, "-lno_such_library"], "no_such_library"),
        ([*FILES, "--core", "vectr"], "did you mean 'vector'"),
    ]:
        done = execute(capfd, tmp_path, *arguments)
        assert (done.status, words in done.text) == (2, True), done.text
