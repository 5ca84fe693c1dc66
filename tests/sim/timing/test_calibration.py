import json

import numpy as np
import pytest

from davsim._cli import main
from davsim.base.errors import FileError
from davsim.isa.davinci.calibration.figures import read_points
from davsim.isa.davinci.calibration.profiles import TASK, read_profile
from davsim.isa.davinci.calibration.scoring import score
from davsim.isa.davinci.generation import load_chip
from support import shared

SUMMARY = """Op Name,Task Duration(us),Block Dim,Input Shapes,aiv_vec_time(us),aic_mac_time(us)
other,99,1,"8,8",1,N/A
add_custom_0,12.5,8,"8,8",4,0.0
add_custom_0,10,8,"8,8",5,0.0
add_custom_0,30,8,"8,8",6,0.0
add_custom_0,70,1,"8,8",6,0.0
"""


def test_the_median_error_of_each_kind_is_within_5_percent_on_points_left_out():
    chip = load_chip("910B3")
    scores = {found.kind: found for found in score(chip, read_points(shared("timing/calibration.csv"), chip))}
    for kind in ("dma", "cube", "vector", "api"):
        assert scores[kind].scored >= 0.5 * scores[kind].points
        assert scores[kind].median_error <= 0.05, scores[kind]


def test_refitting_to_the_figures_mends_a_wrong_parameter(tmp_path):
    (tmp_path / "wrong.toml").write_text(
        "base = '910B3'\nname = '910B3'\n[timing]\ncube.latency = { value = 60, status = 'measured' }\n"
        "vector.divide.repeat_cycles = { value = 2, status = 'measured' }\npath.l1_to_l0b.bytes_per_cycle = 64"
    )
    assert main(["chips", str(tmp_path / "wrong.toml"), "--refit", str(tmp_path / "right.toml")]) == 0
    timing = load_chip(tmp_path / "right.toml").timing
    assert timing["cube.latency"].value + timing["cube.start_cycles"].value == pytest.approx(23, rel=0.03)
    assert timing["vector.divide.repeat_cycles"].value == pytest.approx(4, rel=0.03)
    assert timing["path.l1_to_l0b.bytes_per_cycle"] == (64, "given", "")


def test_refitting_to_profiles_predicts_a_size_that_was_not_profiled(run, tmp_path):
    """The profiles come from a chip whose HBM is slower than davsim takes it to be."""
    (tmp_path / "real.toml").write_text("base = '910B3'\ntiming.memory.hbm_gb_per_s = 1000")
    x, y = np.zeros((2, 1 << 24), np.float32)

    def launch(tiles, chip="910B3"):
        return run("pipeline", x, y, tiles, 2, block_dim=40, chip=chip)

    arguments = ["chips", "--refit", tmp_path / "fitted.toml", "--json", tmp_path / "out.json"]
    for tiles in (4, 16, 32):
        launch(tiles).trace.save(tmp_path / f"{tiles}.h5")
        time_us = launch(tiles, tmp_path / "real.toml").time_us
        (tmp_path / f"{tiles}.csv").write_text(f"Op Name,Task Duration(us),Block Dim\npipeline,{time_us},40\n")
        arguments += ["--trace", tmp_path / f"{tiles}.h5", "--profile", tmp_path / f"{tiles}.csv"]
    assert main(list(map(str, arguments))) == 0
    assert "memory.hbm_gb_per_s" in json.loads((tmp_path / "out.json").read_text())["changed"]
    real = launch(100, tmp_path / "real.toml").time_us
    assert launch(100).time_us < 0.75 * real
    assert launch(100, tmp_path / "fitted.toml").time_us == pytest.approx(real, rel=0.03)


@pytest.mark.parametrize(
    "text",
    [
        SUMMARY,
        "\ufeffExported on Monday\n\n" + SUMMARY.replace("\n", "\r\n\r\n"),
        SUMMARY.replace(",", ";").replace(".", ","),
        SUMMARY.replace(",", "\t").replace("Task Duration", "task_duration "),
    ],
)
def test_a_summary_gives_the_median_of_the_kernel_s_launches(tmp_path, text):
    (tmp_path / "op_summary.csv").write_text(text)
    assert read_profile(tmp_path / "op_summary.csv", "add_custom", 8) == {TASK: 12.5, "aiv_vec_time(us)": 5}


@pytest.mark.parametrize("header", ["block_id,sub_block_id,", "block_id,"])
def test_pipe_utilisation_gives_the_mean_of_the_cores(tmp_path, header):
    rows = "aic_cube_time(us),aiv_vec_time(us),\n0,cube0,8,NA,\n0,vector0,NA,1,\n0,vector1,NA,2,\n"
    (tmp_path / "PipeUtilization.csv").write_text(header + rows)
    assert read_profile(tmp_path / "PipeUtilization.csv", "k", 1) == {"aic_cube_time(us)": 8, "aiv_vec_time(us)": 1.5}


def test_the_vendor_s_own_summary_is_read():
    assert read_profile(shared("formats/mulan-psl-2/op_summary_memoryl0.csv"), "ZerosLike", 48)[TASK] > 400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no column 'Task Duration"),
        (SUMMARY.replace("add_custom", "mul"), "no row has the Op Name"),
        (SUMMARY.replace("other", "add_custom_1"), "both look like"),
        (SUMMARY.replace(",8,", ",4,"), "has 8 blocks"),
        (SUMMARY.replace('30,8,"8,8"', '30,8,"9,9"'), "several shapes"),
        (SUMMARY.replace("12.5", '"1,250"'), r"csv:3: Task Duration\(us\) is '1,250'"),
        (SUMMARY.replace("12.5", "-1"), "plain number"),
        (SUMMARY[:-10], "not valid CSV"),
        (SUMMARY[:-5], "csv:6: 5 cells"),
    ],
)
def test_a_bad_profile_is_refused(tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(FileError, match=message):
        read_profile(tmp_path / "bad.csv", "add_custom", 8)
