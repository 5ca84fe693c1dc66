"""`davsim debug` from a pipe and from an editor, `--watch`, and the replay of a failure."""

import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import davsim
from davsim._cases.results.artifacts import keep_failure
from davsim.testing import assert_passes
from support import EXAMPLES, ROOT

ADD = EXAMPLES / "ascendc_add/add.cpp"
# x[i] is i, and y is all 0.5. Block 0 takes tiles 0 and 2, and block 1 takes tile 1.
ADD_FLAGS = (
    *("--arg", "x=arange:f32[192]", "--arg", "y=0.5:f32[192]", "--out", "z=f32[192]", "--block-dim", "2"),
    *("--tiling", '{"length": 192, "tileLength": 64}', "--no-timing"),
)
HELPERS = """struct Plan { int rounds; float factors[2]; };
__aicore__ inline void scale(__ubuf__ float* data, float factor) {
  vmuls(data, data, factor, 1, 1, 1, 8, 8);
  pipe_barrier(PIPE_V);
}
extern "C" __global__ __aicore__ void k(__gm__ float* x, int32_t flag) {
  __ubuf__ float* in = (__ubuf__ float*)0;
  set_mask_norm(); set_vector_mask(-1, -1);
  copy_gm_to_ubuf(in, x, 0, 1, 8, 0, 0);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_V, flag);
  const Plan plan = {3, {2.0f, 10.0f}};
  for (int round = 0; round < plan.rounds; ++round)
    scale(in, plan.factors[round % 2]);
  pipe_barrier(PIPE_ALL);
}
"""


@pytest.fixture
def debug(cli, monkeypatch):
    """Gives the status, what each command printed, and the errors."""

    def run(commands, *arguments):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(commands)))
        status, out, err = cli("debug", *arguments)
        return status, [part.partition("\n")[2].strip() for part in out.split("(davsim) ")[1:]], err

    return run


@pytest.fixture(scope="module")
def helpers(tmp_path_factory):
    path = tmp_path_factory.mktemp("debug") / "k.cpp"
    path.write_text(HELPERS)
    return path, "--arg", "x=arange:f32[64]", "--no-timing", "--arg"


def test_breakpoints_steps_and_going_back(debug):
    commands = ["break add.cpp:41", "continue", "print xLocal[3]", "print zLocal[3]", "step", "print zLocal[3]"]
    commands += ["back", "p zLocal[3]", "c", "p xLocal[0:2]", "p z[0]", "p z[128]", "c", "reverse", "p yLocal[1] * 4"]
    status, said, _ = debug([*commands, "delete", "c", "p sum(z)", "quit", "never read"], ADD, *ADD_FLAGS)
    assert status == 0
    assert said[1].startswith("breakpoint 1, hit 1\nvector core 0, block 0: before add.cpp:41")
    assert said[2:4] == ["xLocal[3] = 3.0", "zLocal[3] = unwritten"]
    assert "before add.cpp:42" in said[4] and said[5] == "zLocal[3] = 3.5"
    assert "before add.cpp:41" in said[6] and said[7] == "zLocal[3] = unwritten"
    assert said[9:12] == ["xLocal[0:2] = [128.0, 129.0]", "z[0] = 0.5", "z[128] = unwritten"]
    assert "vector core 1, block 1" in said[12] and "hit 2\nvector core 0" in said[13]
    assert said[14] == "yLocal[1] * 4 = 2.0"
    assert said[16].startswith("the launch has ended: PASSED") and said[17] == f"sum(z) = {sum(range(192)) + 96.0}"


def test_conditions_and_watchpoints(debug):
    commands = ["b 41 if any(xLocal == 70) && !(block == 0)", "c", "watch z[130]", "rc", "b 28 if hit == 2", "run"]
    _, said, _ = debug([*commands, "p xLocal[0]", "p f32(UB[4:8])"], ADD, *ADD_FLAGS)
    assert "block 1: before add.cpp:41" in said[1]
    assert "was written by\n  add.cpp:47" in said[3] and "old  unwritten\n  new  130.5" in said[3]
    assert said[4] == "breakpoint 3 at add.cpp:28 if hit == 2"
    assert "hit 2\nvector core 0, block 0: before add.cpp:33" in said[5] and said[7] == "f32(UB[4:8]) = [1.0]"


def test_a_line_is_hit_also_when_it_issues_nothing(debug):
    """Only the third AllocTensor on a queue of two buffers has a flag to wait for."""
    _, said, _ = debug(["b 31", *["c", "p start"] * 3], ADD, *ADD_FLAGS, "--block-dim", "1")
    assert said[2::2] == ["start = 0", "start = 64", "start = 128"]


def test_blocks_that_share_a_core_do_not_share_its_memory(debug):
    flags = ["--arg", "x=arange:f32[41984]", "--out", "y=f32[41984]", "--arg", "n=41984", "--block-dim", "41"]
    commands = ["b 8 if block % 40 == 0", "c", "c", "p in[0]", "p out[0]", "block 40", "p in[0]", "rc", "p in[1]"]
    _, said, _ = debug(commands, EXAMPLES / "race/scale.cpp", *flags, "--no-timing")
    assert "vector core 0, block 40" in said[2] and said[3:5] == ["in[0] = 40960.0", "out[0] = unwritten"]
    assert (said[6], said[8]) == ("in[0] = unwritten", "in[1] = 1.0")


def test_calls_are_entered_or_passed_over(debug, helpers):
    commands = ["break 14", "c", "next", "p in[1]", "step", "where", "step", "p data[1]", "finish", "c", "p in[1]"]
    _, said, _ = debug(commands, *helpers, "flag=0")
    assert "before k.cpp:14" in said[1] and "before k.cpp:14" in said[2] and said[3] == "in[1] = 2.0"
    assert "before k.cpp:3" in said[4] and said[5].split()[-6:] == ["k.cpp:3", "in", "scale", "k.cpp:14", "in", "k"]
    assert said[7] == "data[1] = 20.0" and "before k.cpp:14" in said[8]
    assert "has ended" in said[9] and said[10] == "in[1] = 40.0"


def test_scalar_variables(debug, helpers):
    commands = ["break 14 if round == 1", "c", "locals", "step", "p factor", "p round", "finish", "p round", "back"]
    _, said, err = debug(
        [*commands, "p in[round] * plan.factors[1]", "p plan", "next 2", "p round"], *helpers, "flag=0"
    )
    assert said[2].split("\n") == ["flag          0", "plan.rounds   3", "plan.factors  [2.0, 10.0]", "round         1"]
    assert (said[4], said[7], said[9]) == ("factor = 10.0", "round = 2", "in[round] * plan.factors[1] = 20.0")
    assert "no tensor or number is called 'round'" in err and "members: plan.rounds, plan.factors" in err


def test_members_and_parameters_of_a_method(debug):
    flags = ["--arg", "rows=3", "--arg", "columns=16", "--arg", "epsilon=0.25", "--arg", "x=f16[3,16]"]
    flags += [
        "--arg",
        "gamma=f16[16]",
        "--arg",
        "beta=f16[16]",
        "--out",
        "y=f16[3,16]",
        "--block-dim",
        "2",
        "--no-timing",
    ]
    commands = ["b 72 if row == 2", "c", "step", "p this->columns + epsilon", "b 50", "c", "p columns", "p y[2,0]"]
    status, said, err = debug(commands, EXAMPLES / "ascendc_layer_norm/layer_norm.cpp", *flags)
    assert status == 0 and "hit 2\nvector core 0, block 0" in said[1], err
    assert (said[3], said[6], said[7]) == ("this->columns + epsilon = 16.25", "columns = 16", "y[2,0] = unwritten")


def test_a_deadlock_shows_its_queue_and_its_flag(debug, helpers):
    status, said, _ = debug(["catch", "c", "queues", "flags", "p in[1]", "findings"], *helpers, "flag=1")
    assert status == 1 and "error[deadlock]" in said[1] + said[5]
    assert "V  wait for flag MTE2->V (EVENT_ID1), from k.cpp:11\nV  vmuls" in said[2]
    assert said[3:5] == ["flag MTE2->V (EVENT_ID0)  raised at k.cpp:10", "in[1] = 1.0"]


def test_a_race_stops_before_its_later_instruction(debug):
    _, said, _ = debug(["finding", "operands"], EXAMPLES / "race/race.toml", "--no-timing")
    assert "error[race]" in said[0] and "before scale.cpp:8" in said[0]
    assert "out[0:1024]  f32, written" in said[1]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("brake 41", "did you mean 'break'"),
        ("break 37", "the nearest line with an instruction is add.cpp:38"),
        ("break 41 if", "a condition must follow"),
        ("break 41 if xlocal[0]", "did you mean 'xLocal'"),
        ("print xLocal[64]", "the nearest element is xLocal[63]"),
        ("print x[1,2]", "does not take 2 indices"),
        ("print x[0.5]", "whole number"),
        ("print 1 / 0", "divides by zero"),
        ("print __import__('os')", "there is no function"),
        ("print", "not an expression"),
        ("watch block", "not in memory"),
        ("core 5", "the nearest that does is vector core 1"),
        ("block 9", "the nearest that does is block 1"),
        ("delete 4", "there are none"),
        ("finding", "the run has none"),
        ("step -1", "whole number"),
    ],
)
def test_a_bad_command_is_an_error_and_the_rest_go_on(debug, command, words):
    status, said, err = debug([command, "print x[5]"], ADD, *ADD_FLAGS)
    assert (status, said[1]) == (2, "x[5] = 5.0") and words in err


def test_watch_flag(cli):
    status, out, _ = cli("run", ADD, *ADD_FLAGS, "--watch", "add.cpp:41:core=1", "--watch", "47:hit=2")
    assert status == 0 and "on vector core 1, block 1, hit 1 of 1" in out and "after   [64.5, 65.5," in out
    assert "z[128:192]  f32, written" in out
    status, _, err = cli("run", ADD, *ADD_FLAGS, "--watch", "add.cpp:41:turn=1")
    assert status == 2 and "core=, block= and hit=" in err
    assert "values off" in cli("run", ADD, *ADD_FLAGS, "--watch", "41", "--no-values").err


class Editor:
    def __init__(self, process):
        self.process, self.seq, self.events = process, 0, []

    def receive(self):
        length = int(self.process.stdout.readline().removeprefix(b"Content-Length: "))
        assert self.process.stdout.readline() == b"\r\n"
        return json.loads(self.process.stdout.read(length))

    def ask(self, command, success=True, **arguments):
        self.seq += 1
        data = json.dumps({"seq": self.seq, "type": "request", "command": command, "arguments": arguments}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(data), data))
        self.process.stdin.flush()
        while (message := self.receive())["type"] == "event":
            self.events.append(message)
        assert (message["request_seq"], message["command"], message["success"]) == (self.seq, command, success), message
        return message["body"] if success else message["message"]

    def until(self, event):
        while (message := self.receive())["event"] != event:
            self.events.append(message)
        return message["body"]

    def line_after(self, command, **arguments):
        self.ask(command, **arguments)
        self.stop = self.until("stopped")
        self.frame = self.ask("stackTrace", threadId=self.stop["threadId"])["stackFrames"][0]
        return self.frame["line"]

    def value(self, expression):
        return self.ask("evaluate", expression=expression, frameId=self.frame["id"])["result"]

    def children(self, parent, **page):
        found = self.ask("variables", variablesReference=parent["variablesReference"], **page)["variables"]
        return {item["name"]: item for item in found}


def test_an_editor_drives_the_adapter(tmp_path):
    (tmp_path / "ref.py").write_text("def golden(x, y):\n    print('not a message')\n    return x + y\n")
    command = [sys.executable, "-m", "davsim", "debug", "--dap", *ADD_FLAGS, "--golden", tmp_path / "ref.py"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        editor = Editor(process)
        assert editor.ask("initialize", adapterID="davsim")["supportsStepBack"]
        assert "nothing has been launched" in editor.ask("continue", success=False)
        assert "absent.cpp" in editor.ask("launch", success=False, program="absent.cpp")
        editor.ask("launch", program=str(ADD))
        editor.until("initialized")
        wanted = [{"line": 41, "condition": "block == 1"}, {"line": 37, "hitCondition": "9"}]
        wanted.append({"line": 47, "condition": "zlocal[0]"})
        given = editor.ask("setBreakpoints", source={"path": str(ADD)}, breakpoints=wanted)["breakpoints"]
        assert [item.get("line") for item in given] == [41, 38, None] and "'zLocal'" in given[2]["message"]

        assert editor.line_after("configurationDone") == 41 and editor.frame["source"]["path"] == str(ADD)
        thread = editor.stop["threadId"]
        assert {"id": thread, "name": "vector core 1"} in editor.ask("threads")["threads"]
        scopes = {item["name"]: item for item in editor.ask("scopes", frameId=editor.frame["id"])["scopes"]}
        tensors = editor.children(scopes["Local tensors"])
        page = editor.children(tensors["xLocal"], start=2, count=2)
        assert {name: item["value"] for name, item in page.items()} == {"[2]": "66.0", "[3]": "67.0"}
        z = editor.children(scopes["Arrays"])["z"]
        watched = editor.ask("dataBreakpointInfo", variablesReference=z["variablesReference"], name="[70]")
        assert editor.ask("setDataBreakpoints", breakpoints=[watched])["breakpoints"][0]["verified"]

        assert (editor.line_after("next", threadId=thread), editor.value("zLocal[0]")) == (42, "64.5")
        assert (editor.line_after("stepBack", threadId=thread), editor.value("zLocal[0]")) == (41, "unwritten")
        assert (editor.line_after("continue", threadId=thread), editor.value("z[70]")) == (48, "70.5")
        assert editor.stop["reason"] == "data breakpoint"
        assert editor.line_after("reverseContinue", threadId=thread) == 41
        assert "do not fit" in editor.ask("stackTrace", success=False)
        assert "does not support" in editor.ask("setVariable", success=False)
        editor.ask("setDataBreakpoints", breakpoints=[])
        editor.ask("continue", threadId=thread)
        assert editor.until("exited") == {"exitCode": 0}
        editor.ask("disconnect")
        assert process.wait() == 0


def test_a_failed_case_is_replayed_without_its_data_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).normal(size=(3, 64)).astype(np.float32)
    np.save("x.npy", x)
    (tmp_path / "ref.py").write_text("def golden(x, y):\n    return (x + (x == x.max())).ravel() + y\n")
    first = cli("run", ADD, "--arg", "x=x.npy", *ADD_FLAGS[2:], "--golden", "ref.py", "--artifacts", "kept")
    assert first.status == 1, first.err
    (tmp_path / "x.npy").unlink()
    (folder,) = (tmp_path / "kept").iterdir()
    assert np.array_equal(np.load(folder / "inputs.npz")["x"], x)
    again = cli("run", folder / "replay.toml")
    assert (again.status, again.out) == (1, first.out)


def test_a_failed_test_is_replayed_from_its_inputs_as_they_were(cli, tmp_path):
    x, y = np.arange(2048, dtype=np.float32), np.full(2048, 7, np.float32)
    kernel = davsim.compile(EXAMPLES / "race/scale.cpp")
    result = kernel.run(x, y, np.int32(1024), suppress=["race"], timing=False, limits=davsim.Limits(instructions=999))
    with pytest.raises(AssertionError):
        assert_passes(result, rtol=0, atol=0, out=(y, 2 * x))
    keep_failure(tmp_path, result, "wrong")
    assert (np.load(tmp_path / "inputs.npz")["y"] == 7).all()
    status, out, _ = cli("run", tmp_path / "replay.toml", "--save-outputs", tmp_path / "again.npz")
    assert status == 1 and "FAILED: wrong values in y" in out and "race" not in out
    assert np.array_equal(np.load(tmp_path / "again.npz")["y"], y)
