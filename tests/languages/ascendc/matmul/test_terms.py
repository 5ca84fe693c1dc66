"""What the vendor's Matmul demands of a kernel: its flags, its waits and what its configuration leaves out."""

import re
from pathlib import Path

import numpy as np
import pytest

import davsim
from support.matmul import tile

SOURCE = Path(__file__).with_name("terms.cpp")
HOW = re.findall(r"(\w+),", re.search(r"enum How \{(.*?)\}", SOURCE.read_text())[1])


@pytest.fixture(scope="module")
def run():
    kernel, tiling = davsim.compile(SOURCE), vars(tile(32, 32, 32))
    a, c = np.ones((32, 32), np.float16), np.zeros((4, 32, 32), np.float32)
    return lambda how: kernel.run(HOW.index(how), a, c, davsim.workspace(17 << 20), tiling, block_dim=1, timing=False)


def test_a_right_kernel_is_only_told_what_was_ignored(run):
    result = run("RIGHT")
    assert not result.findings
    assert any("such as doMTE2Preload" in note for note in result.trace._recording.notes)


def test_an_object_that_is_never_used_raises_no_flag(run):
    assert not run("IDLE").findings


@pytest.mark.parametrize(
    ("how", "words", "line"),
    [
        ("RESERVED_FLAG", "flag 1, but Matmul raises flags 0 to 1", "CrossCoreWaitFlag"),
        ("UNANNOUNCED", "WaitIterateAll waits for ever", "WaitIterateAll"),
        ("ONE_WAIT_FOR_TWO", "", "DataCopy"),
        ("BIAS", "SetBias has no effect with enableSetBias = false", "SetBias"),
        ("TAIL", "SetTail has no effect with enableSetTail = false", "SetTail"),
        ("BLOCKS", "Iterate is not among the calls that iterateMode allows", "Iterate"),
    ],
)
def test_a_breach_is_an_error_at_its_line(run, how, words, line):
    (found,) = (found for found in run(how).findings if found.severity == "error")
    assert words in found.message
    assert any(line in location.text for location in found.locations)
