"""DaVinci's mechanisms, through compiled kernels. Expected figures are the vendor's or were measured on silicon."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import davsim
from davsim.isa.targets import load_machine
from davsim.sim.timing import costs_of, estimate, retime
from davsim.traces.stored.validation import validate
from support.kernels import hazard_cases, run_hazard

KIB, MIB = 1 << 10, 1 << 20
MEMORY = np.zeros(512 * MIB, np.uint8)  # Never touched, so it takes no room.
X, Y = (half.view(np.float32) for half in np.split(MEMORY, 2))


def per_turn(run, entry, *arguments, **options):
    few, many = (run(entry, turns, *arguments, **options).cycles for turns in (100, 200))
    return (many - few) / 100


def load_cycles(
    run, *, size=32 * KIB, bursts=1, gap=0, first=0, turns=64, span=64, apart=8 * MIB, barrier=False, **options
):
    shape = (bursts, size // bursts // 32, gap // 32)
    step = -(-(size + bursts * gap) // 512) * 512
    return run("loads", MEMORY, turns, span, step, apart, first, *shape, barrier, **options).cycles


def test_double_buffering_lowers_the_estimate(run):
    assert run("pipeline", X, Y, 32, 2).cycles < 0.6 * run("pipeline", X, Y, 32, 1).cycles


@pytest.mark.parametrize(
    ("src1", "dst_block", "cycles"), [(0x4100, 1, 1), (0x4000, 1, 2), (0, 1, 1), (0x4100, 8, 4), (0x4100, 16, 8)]
)
def test_bank_conflicts_follow_from_addresses(run, src1, dst_block, cycles):
    assert per_turn(run, "adds", 64, src1, dst_block, False) == pytest.approx(64 * cycles, rel=0.01)


@pytest.mark.parametrize(("pitch", "cycles"), [(512, 16), (256, 8), (544, 2)])
def test_padding_its_rows_speeds_up_a_transpose(run, pitch, cycles):
    assert per_turn(run, "transposes", pitch) == 8 * cycles


@pytest.mark.parametrize(("width", "stride", "bytes_per_cycle"), [(64, 1, 256), (8, 1, 128), (64, 4, 64), (64, 3, 32)])
def test_img2col_slows_down_for_narrow_images_and_strides(run, width, stride, bytes_per_cycle):
    assert per_turn(run, "windows", width, stride) == pytest.approx(16 * 512 / bytes_per_cycle, abs=2)


def test_a_barrier_exposes_the_vector_unit_s_latency(run):
    assert per_turn(run, "adds", 2, 0x4000, 1, True) == pytest.approx(30.2, rel=0.05)
    assert per_turn(run, "adds", 2, 0x4000, 1, False) < 8


@pytest.mark.parametrize("gap", [0, 512])
def test_longer_bursts_lower_the_estimate(run, gap):
    short, middling, long = (load_cycles(run, bursts=bursts, gap=gap, l2="warm") for bursts in (1024, 512, 8))
    assert short > middling > long


def test_misaligned_loads_reach_70_percent_of_the_bandwidth(run):
    aligned, misaligned = (load_cycles(run, first=first, turns=2000, l2="warm") for first in (0, 32))
    assert aligned / misaligned == pytest.approx(0.7, abs=0.02)


def test_small_loads_overlap_in_flight_unless_a_barrier_parts_them(run):
    def each(**options):
        few, many = (load_cycles(run, size=512, turns=turns, l2="warm", **options) for turns in (100, 200))
        return (many - few) / 100

    assert each(barrier=True) == pytest.approx(221, rel=0.06)
    assert each() < each(barrier=True) / 2


def test_l2_helps_only_what_fits_in_it(run):
    def bytes_per_cycle(mib, **options):
        cycles = load_cycles(run, size=64 * KIB, turns=16 * mib, span=16 * mib, **options)
        return mib * MIB / cycles

    cold = bytes_per_cycle(64)
    assert bytes_per_cycle(64, l2="warm") > 1.5 * cold
    assert bytes_per_cycle(400, l2="warm") == pytest.approx(cold, rel=0.02)


def test_cores_share_hbm(run):
    cycles = load_cycles(run, size=64 * KIB, turns=128, span=128, block_dim=40)
    assert 0.95 * 1541 < 40 * 8 * MIB / cycles * 1.8 < 1600


def test_cores_that_read_one_address_slow_each_other(run):
    together, apart = (load_cycles(run, apart=apart, turns=6400, block_dim=4, l2="warm") for apart in (0, 8 * MIB))
    assert together / apart == pytest.approx(1.1, abs=0.005)  # The vendor gives 10 to 20%.


def test_dirty_lines_cost_bandwidth_when_they_leave(run):
    def hbm_bytes(tiles):
        return costs_of(run("pipeline", X, Y, tiles, 2, block_dim=40).trace._recording).rows["traffic"][:, 0].sum()

    assert hbm_bytes(100) == 40 * 100 * 16 * KIB
    assert hbm_bytes(400) > 1.5 * 40 * 400 * 16 * KIB


def test_a_hint_keeps_an_input_out_of_l2(run):
    def hbm_mib(tiles, *hint):
        recording = run("hinted", X, Y, tiles, *hint, block_dim=32).trace._recording
        return costs_of(recording, l2="warm").rows["traffic"][:, 0].sum() / MIB

    assert [hbm_mib(32, *hint) for hint in ((0, False), (4 * MIB, False), (0, True))] == [0, 12, 16]
    assert hbm_mib(256, 0, True) == 128, "the output alone fits, so nothing is written back"
    assert hbm_mib(256, 0, False) > 256


def test_scalar_loads_miss_once_a_line(run):
    assert run("scalar_sum", X, 256, 16).cycles > 5 * run("scalar_sum", X, 256, 1).cycles


def test_blocks_beyond_the_cores_run_in_waves(run):
    one, forty, forty_one = (run("adds", 4000, 64, 0x4000, 1, False, block_dim=n).cycles for n in (1, 40, 41))
    assert forty / one == pytest.approx(1, abs=0.05)
    assert forty_one / one == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(("bits", "steps"), [(8, 0.5), (16, 1), (32, 4)])
def test_the_cube_s_rate_follows_the_type(run, bits, steps):
    assert per_turn(run, "mads", bits, 128, 128, 128) == pytest.approx(512 * steps, rel=0.015)


@given(
    st.integers(1, 48), st.integers(1, 128), st.integers(1, 128), st.integers(1, 128), st.sampled_from(["cold", "warm"])
)
def test_no_estimate_beats_the_chip_s_peak(run, blocks, a, b, c, l2):
    assert run("mads", 500, 16, a, b, c, block_dim=blocks).cycles >= 500 * blocks * a * b * c / (20 * 16**3)
    assert run("adds", 500, a, 32 * b, 1, False, block_dim=blocks).cycles >= 500 * blocks * a / 40
    size, bytes_per_cycle = 512 * a, 110 * 20 if l2 == "warm" else 1600 / 1.8
    assert load_cycles(run, size=size, block_dim=blocks, l2=l2) >= 64 * blocks * size / bytes_per_cycle


def test_leaving_a_loss_out_gives_the_time_of_the_mended_kernel(run):
    recording = run("adds", 100, 64, 0x4000, 1, False).trace._recording
    mended = estimate(recording, costs=costs_of(recording, without=frozenset({"bank conflicts"})))
    assert mended.cycles == run("adds", 100, 64, 0x4100, 1, False).cycles


def test_notes_name_what_is_uncalibrated(run):
    recording = run("adds", 1, 1, 0, 1, False).trace._recording
    assert recording.timing.notes == ()
    assert "910B4 is uncalibrated" in retime(recording, load_machine("910B4")).timing.notes[0]
    unknown = tuple(replace(op, name="vnew", cost="novel") if op.name == "vadd" else op for op in recording.ops)
    timing = estimate(replace(recording, ops=unknown))
    assert timing.notes == ("uncalibrated, and timed by a guess: vnew",)
    assert timing.cycles == pytest.approx(recording.timing.cycles, abs=5)
    sorting = tuple(replace(op, cost="sort") for op in recording.ops)
    assert "sorts are timed" in estimate(replace(recording, ops=sorting)).notes[-1]
    assert estimate(replace(recording, ops=recording.ops + sorting)).notes == (), "no sort ran"


@pytest.mark.parametrize(("first", "second"), [("910B1", "910B4"), ("910B3", "910_9392")])
def test_a_trace_retimed_for_another_chip_equals_a_run_on_it(run, first, second):
    old, new = (run("pipeline", X, Y, 4, 2, block_dim=100, chip=chip).trace._recording for chip in (first, second))
    moved = retime(old, new.machine)
    validate(moved)
    assert moved.timing.cycles == pytest.approx(new.timing.cycles, rel=1e-3)
    assert np.bincount(moved.rows["core"]).tolist() == np.bincount(new.rows["core"]).tolist()


def test_a_trace_is_not_retimed_for_a_chip_that_could_not_run_it(run, tmp_path):
    recording = run("adds", 1, 1, 0, 1, False).trace._recording
    with pytest.raises(davsim.Error, match="architecture differs"):
        retime(recording, load_machine("910A"))
    (tmp_path / "small.toml").write_text("base = '910B3'\nmemory_kib.UB = 64")
    with pytest.raises(davsim.Error, match="uses 65,792 B of UB"):
        retime(recording, load_machine(tmp_path / "small.toml"))


def test_both_engines_time_the_hazard_kernels_alike():
    for case in hazard_cases():
        fixed = not case["file"].startswith(("deadlock", "flag_set", "flag_unit", "oob"))
        recording = run_hazard(case, fixed, check=False, timing=False)[0].trace._recording
        model, replay = (estimate(recording, engine=engine) for engine in ("simpy", "replay"))
        assert (model.cycles, model.end.tolist()) == (replay.cycles, replay.end.tolist()), case["file"]
        assert (model.end[recording.order] > 0).all(), case["file"]
