"""Fixes, suppression, schedules and `davsim check`, as users meet them."""

import json
import shutil

import numpy as np
import pytest

import davsim
from davsim._cli import main
from davsim.isa.model.sites import Frame, Site
from davsim.sim.check import check
from support import EXAMPLES, shared
from support.kernels import compile_body, compile_text

RACE = EXAMPLES / "race" / "scale.cpp"
START = "auto a = (__ubuf__ float*)0; set_mask_norm(); set_vector_mask(-1, -1);\n"
LOAD, SCALE = "copy_gm_to_ubuf(a, x, 0, 1, 8, 0, 0);", "vmuls(a + 64, a, 2.0f, 1, 1, 1, 8, 8);"


def run(body, **options):
    """The body starts on line 3."""
    x = np.ones(64, np.float32)
    return compile_body(START + body).run(x, x.copy(), timing=False, **options)


def run_race(**options):
    x, y = np.arange(1, 4097, dtype=np.float32), davsim.output(4096, np.float32)
    return davsim.compile(RACE).run(x, y, x.size, block_dim=2, **options), y, 2 * x


def pair(event):
    return f"set_flag(PIPE_MTE2, PIPE_V, EVENT_ID{event}); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID{event});"


@pytest.mark.parametrize(
    ("body", "fix"),
    [
        (f"{pair(0)} {pair(2)}\n{LOAD}\n{SCALE}", f"before line 5 add\n{pair(1)}"),
        (" ".join(map(pair, range(8))) + f"\n{LOAD}\n{SCALE}", "before line 5 add\npipe_barrier(PIPE_ALL);"),
        (f"for (int i = 0; i < 3; ++i)\n{LOAD}", "before line 4, in braces with it, add\npipe_barrier(PIPE_MTE2);"),
        (
            f"for (int i = 0; i < 3; ++i) {LOAD}",
            "on line 3, just before `copy_gm_to_ubuf`, add\npipe_barrier(PIPE_MTE2);",
        ),
        (f"{LOAD} {SCALE}", f"on line 3, just before `vmuls`, add\n{pair(0)}"),
    ],
)
def test_fix_is_placed_where_it_works(body, fix):
    assert [found.fix for found in run(body).findings] == [fix]


def test_fix_for_instructions_that_ran_out_of_program_order():
    body = f"wait_flag(PIPE_S, PIPE_V, EVENT_ID0);\n{SCALE}\n{LOAD}\nset_flag(PIPE_S, PIPE_V, EVENT_ID0);"
    (found,) = run(body).findings
    where, code = found.fix.split("\n")
    assert where == "before line 5 add"
    assert run(body.replace(LOAD, code + LOAD)).findings == []


def test_no_fix_is_offered_that_would_hang():
    """The multiply is released by a set on the load's line, which a wait for the multiply would hold up."""
    release = "set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);"
    (found,) = run(f"wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);\n{SCALE}\n{release} {LOAD}").findings
    assert found.fix.startswith("on line 5, just before `copy_gm_to_ubuf`")


def test_repeats_fold_into_one_finding():
    (found,) = run_race(timing=False)[0].findings
    assert (found.count, found.notes) == (4, ("seen 4 times on 2 cores, first on vector core 0",))


@pytest.mark.parametrize(
    ("suppress", "ok"),
    [
        *(
            (text, True)
            for text in ("race", "race:scale.cpp", "race:scale.cpp:7", "race:race/scale.cpp:8", f"race:{RACE}:8")
        ),
        *((text, False) for text in ("flag", "race:scale.cpp:9", "race:cale.cpp:8", "race:add/scale.cpp:8")),
    ],
)
def test_suppression(suppress, ok):
    assert run_race(timing=False, suppress=[suppress])[0].ok == ok


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suppress": ["rase"]}, "did you mean 'race'"),
        ({"suppress": ["race:8"]}, "name the file"),
        ({"suppress": ["race:scale.cpp:x"]}, "KIND:FILE:LINE"),
        ({"suppress": 3}, "KIND:FILE:LINE"),
        ({"suppress": ["deadlock"]}, "stops the kernel"),
        ({"schedule": "adversary"}, "did you mean 'adversarial'"),
        ({"schedule": "adversarial", "seed": -1}, "whole number"),
        ({"schedule": "timed", "values": False}, "values off"),
    ],
)
def test_bad_option(options, message):
    with pytest.raises(davsim.Error, match=message):
        run_race(**options)


def test_warnings_can_be_promoted():
    assert run("set_vector_mask(0, 1);").ok
    assert not run("set_vector_mask(0, 1);", warnings_as_errors=True).ok
    assert run("set_vector_mask(0, 1);", warnings_as_errors=True, suppress="state").ok


def test_schedules_show_the_race_and_repeat_exactly():
    assert np.array_equal(*run_race()[1:])
    assert not np.array_equal(*run_race(schedule="timed")[1:])
    for seed in range(3):
        (_, y, expected), (_, again, _) = (run_race(schedule="adversarial", seed=seed, timing=False) for _ in range(2))
        assert not np.array_equal(y, expected)
        assert y.tobytes() == again.tobytes()


def test_replay_says_when_a_scalar_load_diverges():
    result = run(f"{LOAD}\ny[0] = a[0];", schedule="adversarial", check=False)
    assert [(found.kind, found.locations[0].line) for found in result.findings] == [("race", 4)]
    assert "another value" in result.findings[0].message


@pytest.fixture
def trace(tmp_path, monkeypatch):
    """Recorded without checking, from a source that is gone."""
    monkeypatch.chdir(tmp_path)
    source = shutil.copy(RACE, tmp_path / "my scale.cpp")
    x = np.ones(2048, np.float32)
    davsim.compile(source).run(x, x.copy(), x.size, check=False, timing=False).trace.save("t.h5")
    source.unlink()
    return tmp_path / "t.h5"


def test_command_prints_and_writes_findings(trace, capsys):
    assert main(["check", "t.h5", "--around", "--json", "f.json", "--sarif", "f.sarif"]) == 1
    printed = capsys.readouterr().out
    assert "> my scale.cpp:8   |      vmuls out[0:1024] <- in[0:1024]" in printed
    assert "t.h5: 1 error in " in printed

    written = json.loads(trace.with_name("f.json").read_text())
    assert (written["version"], written["ok"]) == (1, False)
    (found,) = written["findings"]
    assert (found["kind"], found["severity"], found["count"]) == ("race", "error", 2)
    assert [(place["line"], place["note"]) for place in found["locations"]] == [(7, "write, MTE2"), (8, "read, V")]

    (log,) = json.loads(trace.with_name("f.sarif").read_text())["runs"]
    (result,) = log["results"]
    assert (result["ruleId"], result["level"]) == ("race", "error")
    assert "race" in [rule["id"] for rule in log["tool"]["driver"]["rules"]]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20scale.cpp", 8)


def test_command_options(trace, capsys):
    assert main(["check", "--around", "1", "t.h5"]) == main(["check", "t.h5", "--around", "1", "--chip", "910b3"]) == 1
    assert main(["check", "t.h5", "--suppress", "race:my scale.cpp:8"]) == 0
    assert "no findings, 1 suppressed" in capsys.readouterr().out
    for extra in (["--around", "2"], ["other.h5"], ["--chip", "910A"], ["--suppress", "races"]):
        assert main(["check", "t.h5", *extra]) == 2
        assert "error: " in capsys.readouterr().err


def test_command_refuses_bad_files(trace, capsys):
    whole = trace.read_bytes()
    trace.with_name("empty folder").mkdir()
    for name, content, cause in (
        ("cut.h5", whole[: len(whole) // 2], "truncated"),
        ("foreign.h5", b"hello", "not a davsim trace"),
        ("missing.h5", None, "No such file"),
        ("empty folder", None, "dump"),
    ):
        if content:
            trace.with_name(name).write_bytes(content)
        assert main(["check", name]) == 2
        complaint = capsys.readouterr().err
        assert name in complaint and cause in complaint and "Traceback" not in complaint


def test_command_says_what_a_dump_leaves_unchecked(capsys):
    assert main(["check", str(shared("formats/mulan-psl-2/dump_mixed_dialects"))]) == 2
    assert "1 of 7 instructions could not be decoded" in capsys.readouterr().out


ASCEND_C = """\
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void k(GM_ADDR x) {
  AscendC::TPipe pipe;
  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, 256);
  auto tile = buffer.Get<float>();
  AscendC::GlobalTensor<float> data;
  data.SetGlobalBuffer((__gm__ float*)x);
  AscendC::DataCopy(tile, data, 64);
  AscendC::Muls(tile, tile, 2.0f, 64);
}
"""


def test_fix_is_written_in_the_kernels_language():
    (found,) = compile_text(ASCEND_C).run(np.ones(64, np.float32), timing=False).findings
    where, code = found.fix.split("\n")
    assert where == "before line 10 add"
    assert code.startswith("AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(")
    fixed = ASCEND_C.replace("  AscendC::Muls", f"{code} AscendC::Muls")
    assert compile_text(fixed).run(np.ones(64, np.float32), timing=False).findings == []


def test_race_inside_a_library_call_is_a_warning_that_names_the_library():
    recording = run(f"{LOAD}\n{SCALE}").trace._recording
    call = Frame("k.cpp", 3, "k", False)
    recording.sites = tuple(
        Site((Frame("pto/Gather.hpp", site.frames[0].line, "gather", True), call)) for site in recording.sites
    )
    (found,) = check(recording)
    assert (found.kind, found.severity, found.fix) == ("race", "warning", None)
    assert "at Gather.hpp:3 and Gather.hpp:4" in found.notes[0]
