import json
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from davsim.traces.stored import hdf5
from support import EXAMPLES, shared

BARE = "run scale.cpp --arg x=f16[3,100] --arg n=300 --out z=f16[3,100]"


def report(path="r.json"):
    return json.loads(Path(path).read_text())


def test_a_kernel_file_from_source_to_verdict_cycles_and_trace(folder, cli):
    status, out, _ = cli(f"{BARE} --golden ref.py --block-dim 2 --trace t.h5 --json r.json --html r.html")
    [case] = report()["cases"]
    assert status == 0
    assert out.endswith("PASSED: z matches the golden; no findings\n")
    assert f"{case['cycles']:,} cycles" in out and " us " in out and "MTE2" in out
    assert case["comparisons"]["z"]["size"] == 300
    recording = hdf5.load("t.h5")
    assert (recording.timing.cycles, recording.launches[0].block_dim) == (case["cycles"], 2)
    assert "300 elements" in (folder / "r.html").read_text()


def test_no_golden_says_so(folder, cli):
    status, out, _ = cli(BARE)
    assert status == 0 and "values NOT compared (no golden)" in out
    assert "hazards NOT checked" in cli(f"{BARE} --no-check").out


def test_faults_exit_1(folder, cli):
    status, out, _ = cli("run case.toml -DLOSE_TAIL")
    assert status == 1 and "[992]: got nan" in out and "FAILED: " in out and "wrong values in z" in out
    status, out, _ = cli("run . -DTRUST_LOOP --arg n=5 --json r.json")
    assert status == 1 and "FAILED: race at scale.cpp:" in out
    assert [finding["kind"] for finding in report()["cases"][0]["findings"]] == ["race"]


def test_options_reach_the_run(folder, cli):
    racy = "run . -DTRUST_LOOP --arg n=5"
    assert cli(f"{racy} --suppress race:scale.cpp:17").out.endswith("no findings; suppressing race:scale.cpp:17\n")
    assert "wrong values" not in cli(f"{racy} --sarif r.sarif").out
    assert [result["ruleId"] for result in report("r.sarif")["runs"][0]["results"]] == ["race"]
    assert any("wrong values" in cli(f"{racy} --schedule adversarial --seed {seed}").out for seed in range(4))
    (folder / "reads_on.cpp").write_text(
        "__global__ __aicore__ void k(__gm__ half* x) { copy_gm_to_ubuf((__ubuf__ half*)0, x, 0, 1, 2, 0, 0); }"
    )
    one_block_too_far = "run reads_on.cpp --arg x=f16[16]"
    assert [cli(f"{one_block_too_far} {flag}").status for flag in ("", "--warnings-as-errors")] == [0, 1]
    cycles = []
    for flag in ("--l2 cold", "--l2 warm", "--no-values"):
        assert cli(f"run . --json r.json {flag}").status == 0
        cycles.append(report()["cases"][0]["cycles"])
    assert cycles[2] == cycles[0] > cycles[1]


def test_struct_fields_come_from_tables_and_json_and_can_be_swept(folder, cli):
    source = (
        (folder / "scale.cpp").read_text().replace("int32_t n) {", "Plan plan) { int n = plan.rows * plan.columns;")
    )
    (folder / "scale.cpp").write_text("struct Plan { int8_t rows; int64_t columns; };\n" + source)
    (folder / "plan.json").write_text('{"rows": 2, "columns": 150}')
    line = "scale.cpp --golden ref.py --arg x=f16[300] --out z=f16[300] --arg"
    assert cli(f"run {line}", 'plan={"rows": 3, "columns": "300 / 3"}').status == 0
    np.array([3, 100], np.int64).tofile("plan.bin")
    for file in ("plan.json", "plan.bin", '{"rows": 1, "columns": 300}'):
        assert cli(line.replace("scale.cpp", "run scale.cpp").removesuffix("--arg"), "--tiling", file).status == 0
    assert cli(f"sweep {line} plan=plan.json --over plan.rows=1,2 --jobs 1 --json r.json").status == 1
    assert [(case["point"]["plan.rows"], case["ok"]) for case in report()["cases"]] == [(2, True), (1, False)]


def test_files_in_and_out(folder, cli):
    x = np.arange(300, dtype=np.float16)
    x.tofile("x.bin")
    (2 * x).tofile("z.bin")
    np.save("z.npy", 2 * x)
    np.savez("z.npz", x=x, z=2 * x)
    np.savez("wrong.npz", z=3 * x)
    np.savez("inputs.npz", x=x)
    line = "run scale.cpp --arg x=x.bin --arg n=300 --out z=[300] --save-outputs out.npz --golden"
    assert [cli(line, golden).status for golden in ("z.bin", "z.npy", "z.npz", "wrong.npz")] == [0, 0, 0, 1]
    np.testing.assert_array_equal(np.load("out.npz")["z"], 2 * x)
    status, _, err = cli(line, "inputs.npz")
    assert status == 2 and "nothing for the output z" in err


def test_the_seed_decides_the_data(folder, cli):
    def output(seed):
        cli(f"{BARE} --save-outputs out.npz --seed {seed}")
        return np.load("out.npz")["z"].tobytes()

    assert output(1) == output(1) != output(2)


@pytest.mark.parametrize(
    ("golden", "status", "message"),
    [
        (
            "def golden(n, x, TILE, block_dim=0): return {'z': x * (2 + n - 1000 + TILE - 256) * block_dim}",
            0,
            "z matches",
        ),
        ("def golden(**inputs):\n    inputs['x'] *= 2\n    return [inputs['x']]", 0, "z matches"),
        ("def golden(x): return {'z': None}", 2, "nothing to compare"),
        ("def golden(x): return x[:5]", 1, "the shapes differ"),
        ("def golden(x): return 1 // 0", 2, 'ref.py", line 1, in golden\n    def golden(x): return 1 // 0'),
        ("import sys\nsys.exit(0)", 2, "raised SystemExit"),
        ("def golden(x) return", 2, "SyntaxError"),
        ("def golden(x): pass", 2, "returned nothing"),
        ("def golden(x): return x, x", 2, "returned 2 arrays"),
        ("def golden(x): return {'Z': x}", 2, "did you mean 'z'"),
        ("def golden(xs): return xs", 2, "did you mean 'x'"),
        ("def reference(x): return x", 2, "must define a function golden(x, n)"),
    ],
)
def test_golden_functions(folder, cli, golden, status, message):
    (folder / "ref.py").write_text(golden)
    finished = cli("run case.toml -DTILE=256")
    assert finished.status == status and message in finished.out + finished.err
    assert "runner.py" not in finished.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run scale.cpp --arg x=f16[4]", "no value for the kernel's parameters z, n"),
        ("run . --arg nn=4", "no parameter 'nn'; did you mean 'n'"),
        ("run . --arg x=f32[1000]", "x"),
        ("run . --arg n", "NAME=VALUE"),
        ("run . --chip 910C9", "unknown chip"),
        ("run . --limit instruction=5", "did you mean 'instructions'"),
        ("run . --limit memory_bytes=1KiB", "raise the limit `memory_bytes`"),
        ("run . --limit file_bytes=10", "raise the limit `file_bytes`"),
        ("run . --limit nesting=1", "raise the limit `nesting`"),
        ("run . -DTILE=100", "scale.cpp:6:"),
        ("run [bold]absent.cpp", "[bold]absent.cpp: No such file"),
        ("run . --trace scale.cpp", "would overwrite a file of the case"),
        ("run . --update-baseline", "needs --baseline"),
        ("run . --trace scale.cpp/t.h5", "cannot write"),
    ],
)
def test_what_cannot_run_exits_2(folder, cli, line, message):
    status, _, err = cli(line)
    assert status == 2 and message in err and "Traceback" not in err


def test_the_instruction_limit_is_a_finding(folder, cli):
    status, out, _ = cli("run . --limit instructions=10")
    assert status == 1 and "error[limit]" in out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_sources_as_people_save_them(folder, cli, encoding):
    clean = cli("run . -DTRUST_LOOP --arg n=5").out
    home = folder / "我的 算子 [1]"
    home.mkdir()
    for name, comment in (("scale.cpp", ""), ("ref.py", "# 参考\n"), ("case.toml", "# 用例\n")):
        # In GBK, the last byte of the last character is a backslash.
        text = comment + (folder / name).read_text().replace("-DTRUST_LOOP.", "乘以二 誠")
        (home / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    home.chmod(0o555)
    before = home.stat().st_mtime_ns  # The superuser could write there all the same.
    assert cli("run -DTRUST_LOOP --arg n=5", home).out == clean
    assert home.stat().st_mtime_ns == before


def test_a_gbk_comment_in_a_header_swallows_no_code(folder, cli):
    source = (folder / "scale.cpp").read_text()
    (folder / "scale.h").write_bytes(source.replace("    vmuls(rest", "    // 誠\n    vmuls(rest").encode("gbk"))
    (folder / "scale.cpp").write_text('#include "scale.h"')
    assert cli("run .").status == 0


def test_a_folder_runs_every_case_whatever_happens_to_one(folder, cli):
    case = (folder / "case.toml").read_text()
    (folder / "a.case.toml").write_text("kernal = 1")
    (folder / "b.case.toml").write_text(case + "[defines]\nLOSE_TAIL = true")
    (folder / "d.case.toml").write_text(case.replace('golden = "ref.py"', ""))
    status, out, _ = cli("run . --junit j.xml --artifacts kept")
    assert status == 2
    assert out.endswith("2 passed (1 with values NOT compared), 1 failed, 1 could not run\n")
    [suite] = ElementTree.parse("j.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["4", "1", "1"]
    assert "wrong values in z" in suite.find("testcase[@name='b.case.toml']/failure").get("message")
    kept = ("inputs.npz", "replay.toml", "report.html", "trace.h5")
    assert sorted(map(str, Path("kept").glob("*/*"))) == [f"kept/b.case.toml/{name}" for name in kept]


def test_each_golden_gets_the_modules_beside_it(folder, cli):
    for name, factor in (("a", 2), ("b", 3)):
        (folder / name).mkdir()
        (folder / name / "factors.py").write_text(f"FACTOR = {factor}")
        (folder / name / "ref.py").write_text("from factors import FACTOR\ndef golden(x): return FACTOR * x")
    assert [cli(f"run case.toml --golden {name}/ref.py").status for name in "aba"] == [0, 1, 0]


def test_a_baseline_of_version_1_still_gates(folder, cli, data):
    (folder / "cycles.json").write_bytes((data / "v1/cycles.json").read_bytes())
    assert "baseline's 1,000,000 cycles" in cli("run case.toml --baseline cycles.json").out
    assert cli("run case.toml --baseline cycles.json --arg n=5").status == 1


def test_the_baseline_gate(folder, cli, monkeypatch):
    gate = "run case.toml --baseline cycles.json"
    assert "create it with --update-baseline" in cli(gate).err
    assert cli(f"{gate} --update-baseline --json r.json").status == 0
    cycles = report()["cases"][0]["cycles"]
    assert report("cycles.json") == {"version": 1, "cycles": {"910B3": {"case.toml": cycles}}}
    assert cli(f"{gate} --max-regression 0").status == 0
    assert cli(f"{gate} --chip 910B1").status == cli(f"{gate} --arg n=5").status == 2
    assert cli(f"{gate} --arg n=5 --update-baseline").status == 0

    kernel = folder / "scale.cpp"
    kernel.write_text(kernel.read_text().replace("TILE 256", "TILE 128"))
    monkeypatch.chdir(folder.parent)
    gate = f"run {folder.name} --baseline {folder.name}/cycles.json"
    status, out, _ = cli(gate)
    assert status == 1 and "FAILED: regression: +" in out
    assert cli(f"{gate} --max-regression 200%").status == 0
    assert cli(f"{gate} --update-baseline").status == cli(gate).status == 0
    assert list(report(folder / "cycles.json")["cycles"]["910B3"]) == ["case.toml", "case.toml[n=5]"]


def test_a_graph_supplies_the_arguments_and_its_metadata_the_blocks(tmp_path, cli):
    source = shared("akg/kernels/add_f16_32x40000")
    (tmp_path / "kernel.cce").symlink_to(source / "kernel.cce")
    line = ("run --golden", source / "graph.info", tmp_path / "kernel.cce")
    status, out, _ = cli(*line)
    assert status == 1 and "--block-dim" in out
    (tmp_path / "kernel.json").write_text(json.dumps({"blockDim": report(source / "launch.json")["block_dim"]}))
    assert cli(*line).status == 0


def test_the_examples_pass(cli):
    status, out, _ = cli("run", EXAMPLES)
    assert status == 0 and "NOT" not in out, out


def test_help_and_version_load_nothing_heavy():
    code = "import sys; from davsim._cli import main; main(['--version']); main(['--help']); print(*sys.modules)"
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert out.startswith("davsim ") and "sweep" in out
    assert not {"numba", "h5py", "distributed", "jinja2"} & set(out.split())


def test_progress_reaches_a_log_and_ctrl_c_leaves_nothing(folder):
    (folder / "ref.py").write_text("import time\ndef golden(x): time.sleep(600)")
    before = sorted(folder.iterdir())
    command = [sys.executable, "-m", "davsim", "run", ".", "--trace", "t.h5", "--json", "r.json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=_hear_ctrl_c) as process:
        line = next(line for line in process.stderr if "golden" in line)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert line.endswith("s] working out the golden of case.toml\n") and "\x1b" not in line
    assert (process.returncode, rest, sorted(folder.iterdir())) == (130, "davsim: interrupted\n", before)


def _hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs ignore it.


def test_a_loop_that_never_ends_leaves_a_page(folder, cli):
    (folder / "k.cpp").write_text('extern "C" __global__ __aicore__ void k(int n) { volatile int v = n; while (v) {} }')
    assert cli("run k.cpp --core vector --arg n=1 --artifacts kept").status == 1
    assert sorted(path.name for path in Path("kept").glob("*/*")) == ["replay.toml", "report.html", "trace.h5"]
