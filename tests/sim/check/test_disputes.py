"""The table of disputed rules. Each row has a kernel in the tests of its rule."""

from pathlib import Path

from davsim.sim.check.disputes import DISPUTES, judge

MANUAL = Path(__file__).parents[3] / "docs" / "hazards.md"


def test_the_manual_shows_the_table():
    section = MANUAL.read_text().partition("## Disputed rules")[2].partition("\n#")[0]
    shown = [line for line in section.splitlines() if line.startswith("| `")]
    assert shown == [f"| `{row.name}` | {row.pattern} | {row.against} | {row.in_favour} |" for row in DISPUTES]


def test_a_kind_with_no_row_is_an_error():
    assert judge("something-new") == judge(None) == ("error", ())
