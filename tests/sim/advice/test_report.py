import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import davsim
from davsim._cli import main
from davsim.sim.advice import analyse
from davsim.traces.stored import hdf5
from support import EXAMPLES, shared

KERNEL = Path(__file__).with_name("kernel.cpp")
SOURCE = KERNEL.read_text()
WAYS = re.search(r"enum Way \{ (.*) \}", SOURCE)[1].split(", ")
TILE, TILES = 8192, 8


def line(comment):
    return SOURCE[: SOURCE.index(f"// {comment}\n")].count("\n") + 1


@cache
def run(way, block_dim=1, source=KERNEL):
    x, z = np.zeros(TILES * TILE, np.float32), davsim.output(TILES * TILE, np.float32)
    return davsim.compile(source, chip="910B3").run(x, z, TILES, WAYS.index(way), block_dim=block_dim)


@cache
def report(way, block_dim=1):
    return analyse(run(way, block_dim).trace._recording)


def advice(way, kind):
    return [item for item in report(way).advice if item.kind == kind]


def lines_of(item):
    return [place.line for place in item.locations]


@pytest.mark.parametrize("way", WAYS)
def test_the_critical_path_accounts_for_every_cycle(way):
    found = report(way)
    assert sum(found.critical_cycles.values()) == found.cycles == run(way).cycles
    assert sum(cost.critical_cycles for cost in found.lines) == found.cycles - found.critical_cycles["launch"]
    assert min(found.critical_cycles.values()) >= 0
    assert found.critical_cycles["launch"] == pytest.approx(report("SINGLE").critical_cycles["launch"], abs=3)
    assert all(use.busy + use.stalled <= 1 for use in found.pipes)
    assert all(point.gops <= point.roof_gops for point in found.roofline)


@pytest.mark.parametrize(
    ("way", "bound"),
    [("DOUBLE", "memory"), ("COMPUTE", "compute"), ("SCALAR", "scalar"), ("BARRIERS", "synchronisation")],
)
def test_what_bounds_a_kernel(way, bound):
    assert report(way).bound == bound


def test_sums():
    found, size = report("DOUBLE", 3), TILES * TILE * 4
    assert [(p.source, p.target, p.transfers, p.bytes) for p in found.paths] == [
        ("GM", "UB", 8, size),
        ("UB", "GM", 8, size),
    ]
    assert [(use.memory, use.peak_bytes) for use in found.buffers] == [("UB", 4 * TILE * 4)]
    assert [(p.pipe, p.operations, p.operations_per_byte) for p in found.roofline] == [("V", TILES * TILE, 1 / 8)]
    (cores,) = found.cores
    assert (cores.used, cores.available) == (3, 40) and cores.imbalance > 0.02  # Three, three and two tiles.
    assert report("COMPUTE").lines[0].line == line("abs")


def test_the_gain_from_double_buffering_is_close_to_that_of_doing_it():
    (item,) = advice("SINGLE", "overlap")
    assert "double buffer" in item.message and line("load") in lines_of(item)
    real = run("SINGLE").cycles - run("DOUBLE").cycles
    assert real * 0.9 <= item.saved_cycles <= real * 1.5
    assert not any("double buffer" in item.message for item in report("DOUBLE").advice)


def test_a_loop_that_waits_for_scalars_is_told_to_load_ahead():
    x = np.ones((64, 1024), np.float16)
    result = davsim.compile(EXAMPLES / "softmax/softmax.cpp").run(x, x.copy(), *x.shape)
    best = analyse(result.trace._recording).advice[0]
    assert best.kind == "overlap" and "next tile's loads" in best.message and best.gain > 0.2


def test_needless_synchronisation_and_only_that():
    (flag,), (barrier,) = advice("NEEDLESS", "needless-flag"), advice("NEEDLESS", "needless-barrier")
    assert lines_of(flag) == [line("needless set"), line("needless wait")]
    assert lines_of(barrier) == [line("needless barrier")]
    # The next load does not touch what the store reads, and the first fence comes before anything that does.
    assert [lines_of(item) for item in advice("FENCES", "needless-barrier")] == [[line("third fence")]]
    for way in ("SINGLE", "DOUBLE"):
        assert not [item for item in report(way).advice if item.kind.startswith("needless")]


def test_following_the_advice_on_barriers_is_safe_and_gains_what_it_says(tmp_path):
    lines, items = SOURCE.split("\n"), advice("FENCES", "barrier-to-flag")
    assert {line("first fence"), line("second fence")} <= {lines_of(item)[0] for item in items}
    for item in items + advice("FENCES", "needless-barrier"):
        (number,), code = lines_of(item), item.message.partition("replace it with ")[2]
        lines[number - 1] = lines[number - 1].replace("pipe_barrier(PIPE_ALL);", f"{{ {code} }}")
    (tmp_path / "k.cpp").write_text("\n".join(lines))
    after = run("FENCES", source=tmp_path / "k.cpp")
    assert list(after.findings) == []
    predicted = max(item.saved_cycles for item in report("FENCES").advice if item.kind != "overlap")
    assert predicted > 0 and predicted == pytest.approx(run("FENCES").cycles - after.cycles, rel=0.1)


@pytest.mark.parametrize(
    ("way", "kind"),
    [("CONFLICTS", "bank-conflicts"), ("SMALL", "small-transfers"), ("MISALIGNED", "misaligned-transfers")],
)
def test_avoidable_costs_name_their_line(way, kind):
    assert lines_of(advice(way, kind)[0]) == [line(way.lower())] and advice(way, kind)[0].gain > 0.01
    assert not advice("DOUBLE", kind)


def test_a_racy_kernel_gets_no_advice_on_synchronisation():
    assert report("RACY").findings[0].kind == "race" and not advice("RACY", "overlap")
    assert "until the errors are fixed" in report("RACY").notes[-1]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for way in ("SINGLE", "DOUBLE"):
        run(way).trace.save(f"{way.lower()}.h5")
    return tmp_path


def test_the_command_writes_every_view(folder, capsys):
    flags = "--html r.html --markdown r.md --json r.json --perfetto p.json --profiler prof"
    assert main(["report", "single.h5", *flags.split()]) == 0
    printed = capsys.readouterr().out
    for text in (printed, *(Path(name).read_text() for name in ("r.html", "r.md"))):
        assert f"{run('SINGLE').cycles:,} cycles" in text and "double buffer" in text and "Roofline" in text
    figures = json.loads(Path("r.json").read_text())
    assert (figures["version"], figures["cycles"], figures["bound"]) == (1, run("SINGLE").cycles, "memory")
    assert json.loads(Path("p.json").read_text())["traceEvents"]
    assert "PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:0," in Path("prof/instr_exe.csv").read_text()


def test_diff(folder, capsys):
    assert main(["report", "double.h5", "--diff", "single.h5", "--json", "d.json"]) == 0
    assert f"{run('SINGLE').cycles / run('DOUBLE').cycles:.2f}x faster" in capsys.readouterr().out
    assert json.loads(Path("d.json").read_text())["changes"]["buffer_bytes"] == [
        {"name": "UB", "before": 8 * TILE, "after": 16 * TILE}
    ]


def test_another_chip_and_an_untimed_trace(folder):
    arguments = (np.zeros(TILES * TILE, np.float32), np.zeros(TILES * TILE, np.float32), TILES, 0)
    davsim.compile(KERNEL, chip="910B3").run(*arguments, timing=False).trace.save("untimed.h5")
    assert hdf5.load("untimed.h5").timing is None
    for flags, chip in (([], "910B3"), (["--chip", "ascend910b4"], "910B4")):
        assert main(["report", "untimed.h5", "--no-advice", "--json", "r.json", *flags]) == 0
        figures = json.loads(Path("r.json").read_text())
        assert (figures["chip"], figures["cycles"]) == (chip, davsim.compile(KERNEL, chip=chip).run(*arguments).cycles)


def test_a_vendor_dump_keeps_its_own_times(folder, capsys):
    assert main(["report", str(shared("formats/mulan-psl-2/dump_910b")), "--html", "r.html", "--profiler", "p"]) == 0
    assert f"{14011 - 11035:,} cycles" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.h5", "absent.h5: No such file"),
        ("single.h5 --diff absent.h5", "absent.h5: No such file"),
        ("single.h5 --chip 910A", "architecture"),
        ("single.h5 --l2 tepid", "tepid"),
        ("single.h5 --html single.h5", "would overwrite the trace"),
        ("single.h5 --no-advice --html double.h5/r.html", "cannot write"),
    ],
)
def test_bad_input(folder, capsys, arguments, cause):
    assert main(["report", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err


COPIED_BY_THE_OPTIMISER = """
extern "C" __global__ __vector__ void kernel(__gm__ float* out, int64_t tiles) {
  __ubuf__ float* tile = (__ubuf__ float*)0;
  set_mask_norm();
  set_vector_mask(-1, -1);
  for (int64_t step = 0; step < 4; ++step) {
    if (step < tiles) vector_dup(tile, 1.0f, 1, 1, 0, 8, 0);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    if (step < tiles) copy_ubuf_to_gm(out + step * 64, tile, 0, 1, 8, 0, 0);
    set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  }
}
"""


def test_a_flag_that_only_one_path_needs_is_not_needless(tmp_path):
    (path := tmp_path / "kernel.cpp").write_text(COPIED_BY_THE_OPTIMISER)
    result = davsim.compile(path).run(davsim.output(192, np.float32), 3)
    assert result.findings == []
    assert [item for item in analyse(result.trace._recording).advice if item.kind.startswith("needless")] == []
