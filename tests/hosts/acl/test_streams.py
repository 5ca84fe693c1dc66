"""Races between streams and with the host's calls, unwritten device memory, and the calls that the manual rules out."""

import re

import pytest

from davsim.traces.stored import hdf5
from support.programs import marks


@pytest.mark.parametrize(
    "steps",
    [
        "x_to_y y_to_z sync fetch_z free_x",
        "x_to_y record 2 wait y_to_z sync fetch_y fetch_z",
        "x_to_y sync 2 y_to_z",
        "x_to_y record x_to_z sync_event fetch_y",
        "x_to_y 2 x_to_z sync_all fetch_y fetch_z",
        "left 2 right sync_all fetch_y",
        "left sync right fetch_left",
        "clear_y sync add 2 add sync_all fetch_y",
        "x_to_y poll fetch_y",
        "x_to_y destroy fetch_y",
        "x_to_y pageable fetch_y",
        "upload x_to_y download sync free_pinned",
        "buffered free_pinned",
        "sync_flag 2 wait 1 x_to_y record 2 y_to_z",
        "2 wait x_to_y record",
        "capture x_to_y record 2 wait y_to_z record 1 wait captured replay replay sync fetch_z destroy_model",
        "capture relax clear_x x_to_y captured replay",
        "most sync fetch_most",
        "clear_y most sync fetch_y",
        "most right sync fetch_right",
        "one_value sync fetch_z",
        "set reset x_to_y",
        "context 0 x_to_y end_context fetch_y reset finalize init",
    ],
)
def test_right_programs_pass(run_steps, steps):
    done = run_steps(steps)
    assert (done.status, done.findings) == (0, [])
    assert "code" not in done.text


@pytest.mark.parametrize(
    ("steps", "words", "lines"),
    [
        (
            "x_to_y 2 y_to_z",
            "the launch of move reads y[0x0000:0x0100] while the launch of move may still be writing it",
            {"x_to_y: launch", "kernel: store", "y_to_z: launch", "kernel: load"},
        ),
        (
            "record x_to_y 2 wait across",
            "aclrtMemcpyAsync reads y[",
            {"x_to_y: launch", "kernel: store", "across: call"},
        ),
        ("0 x_to_y 1 clear_y", "aclrtMemsetAsync writes y[", {"x_to_y: launch", "kernel: store", "clear_y: call"}),
        ("clear_y 2 add", "atomically updates y[", {"clear_y: call", "add: launch", "kernel: store"}),
        ("x_to_y fetch_y", "aclrtMemcpy reads y[", {"x_to_y: launch", "kernel: store", "fetch_y: call"}),
        ("x_to_y 2 sync fetch_y", "aclrtMemcpy reads y[", {"x_to_y: launch", "kernel: store", "fetch_y: call"}),
        ("x_to_y query fetch_y", "aclrtMemcpy reads y[", {"x_to_y: launch", "kernel: store", "fetch_y: call"}),
        ("x_to_y force fetch_y", "aclrtMemcpy reads y[", {"x_to_y: launch", "kernel: store", "fetch_y: call"}),
        ("x_to_y clear_x", "may still be reading", {"x_to_y: launch", "kernel: load", "clear_x: call"}),
        ("x_to_y free_x", "aclrtFree frees x[", {"x_to_y: launch", "kernel: load", "free_x: call"}),
        ("upload free_pinned", "frees pinned[0x0000:0x0080]", {"upload: call", "free_pinned: call"}),
        ("capture clear_y captured replay fetch_y", "aclrtMemcpy reads y[", {"clear_y: call", "fetch_y: call"}),
    ],
)
def test_a_race_names_both_sides(run_steps, steps, words, lines):
    done = run_steps(steps)
    [found] = done.findings
    assert (done.status, found["severity"], found["kind"], marks(found)) == (1, "error", "race", lines)
    assert words in found["message"]


def test_a_race_says_which_wait_is_missing(run_steps):
    assert "add aclrtSynchronizeStream(second);" in run_steps("2 x_to_y fetch_y").findings[0]["fix"]
    fix = run_steps("x_to_y 2 y_to_z").findings[0]["fix"]
    assert re.search(r"aclrtRecordEvent\(event, first\).*\n.*aclrtStreamWaitEvent\(second, event\)", fix)
    assert run_steps("x_to_y 2 y_to_z", "--no-check").status == 0


def test_each_launch_says_which_it_follows(run_steps, tmp_path):
    done = run_steps("left 2 right across record 1 wait y_to_z", "--trace", tmp_path / "all.h5")
    expected = [[], [0], [0], [1, 2]]
    assert [launch["after"] for launch in done.launches] == expected
    assert [list(launch.after) for launch in hdf5.load(tmp_path / "all.h5").launches] == expected


LEFT_UNWRITTEN = {"most: launch", "kernel: store"}


@pytest.mark.parametrize(
    ("steps", "severity", "words", "lines"),
    [
        ("most sync fetch_y", "error", "32 of which were never written", {*LEFT_UNWRITTEN, "fetch_y: call"}),
        ("most sync fetch_y read_most", "warning", "32 of which", {*LEFT_UNWRITTEN, "fetch_y: call"}),
        ("most sync fetch_y read_most fetch_most read_next", "warning", "32 of", {*LEFT_UNWRITTEN, "fetch_y: call"}),
        ("most sync fetch_y read_most read_next", "error", "32 of which", {*LEFT_UNWRITTEN, "fetch_y: call"}),
        ("most sync fetch_y read_first", "error", "32 of which", {*LEFT_UNWRITTEN, "fetch_y: call"}),
        ("most across sync fetch_z", "error", "at offset 224", {*LEFT_UNWRITTEN, "across: call", "fetch_z: call"}),
        (
            "most y_to_z sync fetch_z",
            "error",
            "32 of which come from memory that was never written",
            {*LEFT_UNWRITTEN, "y: allocation", "kernel: load", "fetch_z: call"},
        ),
        (
            "add y_to_z sync fetch_z",
            "error",
            "256 of which come from",
            {"y: allocation", "kernel: store", "fetch_z: call"},
        ),
        ("left sync fetch_right", "error", "none of which was ever written, the first at offset 32", {"kernel: store"}),
        ("none sync fetch_y", "error", "none of which", {"none: launch", "fetch_y: call"}),
        ("fetch_y", "warning", "none of which", {"fetch_y: call"}),
        ("one_value sync fetch_block", "warning", "28 of which", {"one_value: store", "fetch_block: call"}),
    ],
)
def test_undefined_bytes_are_followed_to_the_host(run_steps, steps, severity, words, lines):
    done = run_steps(steps)
    [found] = done.findings
    assert (found["severity"], found["kind"], marks(found)) == (severity, "uninitialized", lines)
    assert words in found["message"]
    assert done.status == (severity == "error")


@pytest.mark.parametrize("fetch", ["most sync fetch_y", "most y_to_z sync fetch_z"], ids=["unwritten", "stored"])
@pytest.mark.parametrize(
    ("reads", "severity"),
    [
        ("read_most", "warning"),
        ("copy_most", "warning"),
        ("compare_most", "warning"),
        ("copy_all read_most", "warning"),
        ("copy_all", "error"),
        ("read_first", "error"),
        ("read_most read_next", "error"),
        ("read_most copy_rest", "error"),
        ("read_most compare_all", "error"),
    ],
)
def test_undefined_bytes_are_spare_room_if_the_host_reads_just_the_others(run_steps, fetch, reads, severity):
    [found] = run_steps(f"{fetch} {reads}").findings
    assert (found["severity"], found["kind"]) == (severity, "uninitialized")


def test_the_host_need_not_read_the_padding_before_spare_room(run_steps):
    done = run_steps("one_value sync fetch_y read_first")
    assert [found["severity"] for found in done.findings] == ["warning", "warning"]


@pytest.mark.parametrize(
    ("steps", "severity", "codes"),
    [
        ("within_host", "error", [207000]),
        ("rows_across", "error", [100000]),
        ("narrow_pitch", "error", [100000]),
        ("clear_pageable", "error", [107000]),
        ("flush", "error", [207000]),
        ("timeout", "error", [107000]),
        ("time_flag record wait", "error", [107000]),
        ("record sync elapsed", "error", [107006]),
        ("record reset_event", "error", [207000]),
        ("reset set sync", "error", [107000]),
        ("reset clear_x", "error", [107002]),
        ("context upload", "error", [107003]),
        ("0 capture", "error", [107031]),
        ("captured", "error", [107029]),
        ("capture clear_x", "error", [107030]),
        ("capture relax pageable", "error", [107030]),
        ("capture sync_all", "error", [107027]),
        ("capture record sync_event", "error", [107028]),
        ("record capture wait", "error", [107024]),
        ("capture record 2 wait x_to_y 1 captured", "error", [107025]),
        ("capture x_to_y captured replay destroy_model", "error", [107037]),
        ("init", "warning", [100002]),
        ("finalize finalize", "warning", [100037]),
        ("reset reset", "warning", [107002]),
        ("0 destroy", "warning", [100000]),
        ("plain_event record reset_event", "warning", []),
        ("time_flag x_to_y record elapsed", "warning", []),
        ("sync_flag wait x_to_y record", "warning", []),
    ],
)
def test_calls_that_the_manual_rules_out(run_steps, steps, severity, codes):
    done = run_steps(steps)
    assert [found["severity"] for found in done.findings] == [severity]
    assert list(map(int, re.findall(r"^code (\d+)", done.text, re.MULTILINE))) == codes


def test_work_behind_a_wait_that_precedes_its_record_is_not_modelled(run_steps):
    done = run_steps("sync_flag 2 wait y_to_z 1 record")
    assert done.status == 2 and "behind an earlier wait" in done.text
