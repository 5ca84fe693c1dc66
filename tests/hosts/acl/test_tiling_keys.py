"""Which branch a host program's launch takes, in a kernel that tests its tiling key."""

import re
from pathlib import Path

import pytest

from support.programs import execute

PROGRAM = Path(__file__).parent / "programs" / "keyed.cpp"


def test_each_launch_has_the_latest_key_and_the_first_has_zero(tmp_path, capfd):
    done = execute(capfd, tmp_path, PROGRAM, "--", "plain", "run", "12", "run", "plain", "0", "run")
    assert done.status == 0, done.text
    printed = re.findall(r"(?:first|second) \d|plain$", done.text, re.MULTILINE)
    assert printed == ["plain", "first 5", "second 7", "plain", "first 5"]
    assert "tiling points into the host's own memory" in done.text


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("3 run", "keyed has no branch for the tiling key 3; its keys are 0, 12"),
        ("direct", "keyed tests its tiling key, and this kind of launch has none; its keys are 0, 12"),
    ],
)
def test_a_launch_that_would_take_no_branch_is_refused(tmp_path, capfd, steps, message):
    done = execute(capfd, tmp_path, PROGRAM, "--", *steps.split())
    assert done.status == 2
    assert re.search(rf"keyed.cpp:\d+: {message}", done.text), done.text


@pytest.mark.parametrize(("key", "status", "shown"), [(12, 0, "second 7"), (3, 2, "no kernel for the tiling key 3")])
def test_a_macro_fixes_the_key(tmp_path, capfd, key, status, shown):
    done = execute(capfd, tmp_path, PROGRAM, "-D", f"TILING_KEY_VAR={key}", "--", "run")
    assert (done.status, shown in done.text) == (status, True), done.text
