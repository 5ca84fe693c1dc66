"""The host's own loads and stores, on memory that a pending copy uses and on that of a CPU debug program."""

from pathlib import Path

import pytest

from support.programs import execute, marks

CPU_DEBUG = [Path(__file__).parent / "programs" / name for name in ("cpu_debug.cpp", "total.c")]


@pytest.mark.parametrize(
    "steps",
    [
        "upload load beside fwrite sync store upload record sync_event fill",
        "download beside fwrite_beside sync load fwrite",
        "upload_left between_rows",
        "buffered store",
        "upload x_to_y pageable store",
    ],
)
def test_other_bytes_and_finished_copies_are_free_to_use(run_steps, steps):
    done = run_steps(steps)
    assert (done.status, done.findings) == (0, [])
    assert "wrote 32" in done.text or "fwrite_beside" not in steps


@pytest.mark.parametrize(
    ("copy", "steps", "words"),
    [
        ("upload", "store", "writes pinned[0x007c:0x0080] while aclrtMemcpyAsync may still be reading it"),
        ("upload", "straddle", "writes pinned[0x007f:0x0080]"),
        ("upload", "fill", "writes pinned[0x0000:0x0004]"),
        ("upload", "count", "writes pinned[0x0000:0x0004]"),
        ("upload", "thread", "writes pinned[0x0000:0x0004]"),
        ("upload", "2 upload_left sync store", "writes"),
        ("download", "load", "reads pinned[0x007c:0x0080] while aclrtMemcpyAsync may still be writing it"),
        ("download", "fwrite", "reads pinned[0x0000:0x0080]"),
        ("download", "stream_write", "reads pinned[0x0000:0x0080]"),
        ("download", "sync load download load", "reads"),
    ],
)
def test_an_early_access_is_a_race_at_its_line(run_steps, copy, steps, words):
    done = run_steps(f"{copy} {steps}")
    [found] = [found for found in done.findings if found["message"].startswith("the host")]
    assert (done.status, found["kind"]) == (1, "race")
    assert marks(found) == {f"{copy}: call", f"{steps.split()[-1]}: host"}
    assert words in found["message"]


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("rest all read", None),
        ("rest clear add read", None),
        ("most read_most", None),
        ("most read", "256 bytes of y, 32 of which were never written"),
        ("most", "256 bytes of y, 32 of which were never written"),
        ("all read", "32 of which come from memory that was never written"),
        ("rest add read", "256 of which come from memory that was never written"),
    ],
)
def test_shared_memory_is_unwritten_until_something_stores_to_it(capfd, tmp_path, steps, words):
    done = execute(capfd, tmp_path, *CPU_DEBUG, "--no-timing", "--", *steps.split())
    if words is None:
        assert (done.status, done.findings) == (0, [])
        assert f"total {sum(range(56))}\n" in done.text
        return
    [found] = done.findings
    assert (done.status, found["kind"], words in found["message"]) == (1, "uninitialized", True)
    assert ("total: load" in marks(found)) == ("read" in steps)
