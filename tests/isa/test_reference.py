import re
from pathlib import Path

from davsim.isa.davinci.reference import renewed
from support import shared

PAGE = (Path(__file__).parents[2] / "docs" / "intrinsics.md").read_text(encoding="utf-8")


def test_page_is_current():
    assert renewed(PAGE) == PAGE, "run: python -m davsim.isa.davinci.reference docs/intrinsics.md"


def test_page_has_every_intrinsic_that_pto_uses():
    used = {line.split("\t")[0] for line in shared("notes/cce_intrinsics.tsv").read_text().splitlines()[1:]}
    assert len(used) == 216
    assert used - set(re.findall(r"`(\w+)`", PAGE)) == set()
