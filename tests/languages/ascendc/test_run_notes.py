"""What a run says about the calls that it ignored or only approximates."""

import pytest

from support.ascendc import Snippets

snippets = Snippets("notes", 'extern "C" __global__ __aicore__ void notes(int which) {\nCASES\n}')
NOTHING = snippets.add("")
CYCLES = snippets.add("for (int i = 0; i < 3; i++) GetSystemCycle();\nGetSystemCycle();")


def test_a_note_is_made_once_and_is_no_finding():
    result = snippets.kernel.run(CYCLES, block_dim=2, timing=False)
    assert not result.findings
    assert [note.split()[0] for note in result.trace._recording.notes] == ["GetSystemCycle"]
    assert not snippets.kernel.run(NOTHING, timing=False).trace._recording.notes


@pytest.mark.parametrize(
    ("which", "words"),
    [
        (snippets.add("GetProgramCounter();"), "GetProgramCounter"),
        (snippets.add("ICachePreLoad(2); GetICachePreloadStatus();"), "prefetches"),
        (snippets.add("MetricsProfStart(); MetricsProfStop();"), "MetricsProfStart"),
        (snippets.add("WaitPreTaskEnd<true>(); SetNextTaskStart<PIPE_MTE3, PIPE_FIX, true>();"), "WaitPreTaskEnd"),
    ],
)
def test_an_ignored_call_is_named(which, words):
    (note,) = snippets.kernel.run(which, timing=False).trace._recording.notes
    assert words in note
