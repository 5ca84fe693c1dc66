"""Every intrinsic that touches memory against its numpy model: values, footprint and definedness."""

import os
import re
from pathlib import Path

import pytest

from davsim.isa.davinci.reference import intrinsics
from support.intrinsics import bench, vectors
from support.intrinsics.case import MODELS, SPAN


def _trials(name):
    """The conversions all share one routine, and their model is slow."""
    return int(os.environ.get("DAVSIM_TEST_TRIALS", 5 if name.startswith("vconv") else 20))


@pytest.mark.parametrize("name", sorted(MODELS))
def test_intrinsic_equals_its_model(name):
    bench.check(name, _trials(name))


@pytest.mark.parametrize("name", {model: name for name, model in sorted(MODELS.items())}.values())
def test_wild_operands_stay_inside_the_footprint(name):
    bench.check_wild(name, _trials(name) // 4)


def test_every_table_entry_has_a_test():
    """It has a model, or a model's cases call it, or a kernel in this folder does."""
    cases = (
        case
        for name in MODELS
        if not re.match(r"vconv_(?!v?deq)", name)
        for case in bench.cases_of(name, _trials(name))
    )
    called = {name for case in cases for name, *_ in case.before + case.after}
    written = set(re.findall(r"(\w+)[(<]", "".join(path.read_text() for path in Path(__file__).parent.glob("*.py"))))
    assert {item.name for item in intrinsics()} - MODELS.keys() - called - written == set()


@pytest.mark.parametrize("fault", ["value", "extra read", "missing write"])
def test_bench_notices_a_wrong_model(fault, monkeypatch):
    def wrong(case):
        vectors.arithmetic(case)
        space, addresses, values, ulps = case.writes.pop()
        if fault == "extra read":
            case.read("UB", [SPAN - 1])
        kept = slice(1, None) if fault == "missing write" else slice(None)
        case.writes.append((space, addresses[kept], (values + (fault == "value"))[kept], ulps))

    monkeypatch.setitem(MODELS, "vand", wrong)
    with pytest.raises(AssertionError, match=r"differ|footprint"):
        bench.check("vand", 24)
