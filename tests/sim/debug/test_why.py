"""Chains, the story of a mismatch, and the first difference of two versions."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import davsim
from davsim.sim.debug.why import chain
from davsim.sim.debug.why.arrays import Named, parse_element
from davsim.sim.debug.why.story import tell_without_a_golden
from davsim.testing import assert_passes
from support import EXAMPLES, tasks

SOURCE = Path(__file__).with_name("chains.cpp")
FAULTS = ["NONE", "STUCK_ROW", "LIVE_TABLE", "UNREAD_TILE", "SHORT_MASK", "OTHER_SCALE"]
QUICK = {"timing": False}


@functools.cache
def kernel(entry):
    return davsim.compile(SOURCE, entry=entry)


def line_of(mark):
    lines = SOURCE.read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if mark in line.partition("//")[2].split())


def random(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def run_rows(fault="NONE", x=None):
    x, res, y = random(8, 64) if x is None else x, random(2, 8, 64)[0], davsim.output((8, 64), np.float32)
    return kernel("rows").run(x, res, y, 4, FAULTS.index(fault), block_dim=2, **QUICK), y, (x + res + 1) * 2


def test_an_element_comes_from_its_inputs_with_their_values():
    x = random(8, 64)
    result, y, _ = run_rows("STUCK_ROW", x)
    origin = davsim.why(result, "y[5,3]")
    assert origin.inputs == ("x[5,3]", "res[0,3]")
    assert str(origin).startswith(f"y[5,3] = {y[5, 3]:.7g} comes from x[5,3] and res[0,3]\n")
    assert f"src: x[5,3] = {x[5, 3]:.7g}" in str(origin)
    assert "vector core 1 (block 1), hit 2 of 4" in str(origin)
    assert line_of("STUCK_ROW") in [place.line for place in origin.lines]


@functools.cache
def product():
    a, b, c = random(32, 80, dtype=np.float16), random(80, 48, dtype=np.float16), davsim.output((32, 48), np.float32)
    return davsim.compile(EXAMPLES / "matmul/matmul.cpp").run(a, b, c, 32, 80, 48, **QUICK)


@settings(max_examples=6)
@given(st.integers(0, 31), st.integers(0, 47))
def test_a_product_comes_from_one_row_and_one_column(i, j):
    assert davsim.why(product(), f"c[{i},{j}]").inputs == (f"a[{i},0:80]", f"b[0:80,{j}]")


def test_through_a_gather_a_reduction_and_a_scalar_load():
    x, picks = random(128), np.random.default_rng(1).permutation(64).astype(np.uint32)
    result = kernel("routed").run(x, 4 * picks, davsim.output(64, np.float32), **QUICK)
    for element in (0, 40):
        origin = davsim.why(result, f"y[{element}]")
        assert origin.inputs[0] == Named("x", 0, (128,), x.dtype).spell([picks[element], *range(64, 72)])
    assert f"taken to come from the scalar load at chains.cpp:{line_of('LOAD')}" in str(origin)


def test_across_launches_unless_the_host_wrote_between():
    first, middle, _ = run_rows()
    second, _, _ = run_rows(x=middle)
    assert davsim.why([first, second], "y[2,7]").inputs == ("res[2,7]", "x#1[2,7]", "res#1[2,7]")
    middle[2] += 1
    third, _, _ = run_rows(x=middle)
    assert davsim.why([first, third], "y[2,7]", middle=middle).inputs == ("middle[2,7]", "res[2,7]")


def test_across_the_tasks_of_a_graph():
    graph = tasks.new_graph(precision=True, **QUICK)
    (x, first), (middle, _), (y, last) = (tasks.tensor(graph, name, np.zeros(64)) for name in ("x", "m", "y"))
    graph.run([tasks.add(0, x + 32, middle, width=32), tasks.add(1, middle, y, after=[0])])
    assert davsim.why(graph.result(), "y[3]", x=first, y=last).inputs == ("x[11]",)


def test_a_chain_that_is_cut_says_so(monkeypatch):
    result = kernel("long_sum").run(random(64), davsim.output(64, np.float32), 50, **QUICK)
    assert "the last of 50 in the chain" in str(davsim.why(result, "y[1]"))
    monkeypatch.setattr(chain, "MOST_STEPS", 20)
    origin = davsim.why(result, "y[1]")
    assert not origin.complete
    assert "instructions back" in str(origin)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("STUCK_ROW", "y[1,0] comes from x[1,0] and res[0,0]"),
        ("STUCK_ROW", "never read: res[1:8,0:64]"),
        ("LIVE_TABLE", "still needs for y[1,0]"),
        ("UNREAD_TILE", "before anything reads"),
        ("SHORT_MASK", "does not write"),
        ("SHORT_MASK", "sets the register mask_low"),
        ("OTHER_SCALE", "with a scalar"),
    ],
)
def test_a_mismatch_names_the_faulty_line_first(fault, words):
    result, y, expected = run_rows(fault)
    with pytest.raises(AssertionError) as raised:
        assert_passes(result, y=(y, expected))
    text = str(raised.value)
    # Both instructions that work in place write the table.
    culprits = [line_of(fault), *([line_of("SHORT_MASK")] if fault == "LIVE_TABLE" else [])]
    assert any(f"1. chains.cpp:{line} " in text for line in culprits), text
    assert words in text
    assert len(text.split("\n")) <= 26


@pytest.mark.parametrize("fault", ["NONE", "STUCK_ROW", "UNREAD_TILE"])
def test_with_no_golden_the_rows_alone_name_the_line(fault):
    result = run_rows(fault)[0]
    suspects = tell_without_a_golden(result.trace._recording, result._coverage).suspects
    assert [suspect.line for suspect in suspects[:1]] == ([] if fault == "NONE" else [line_of(fault)])


def test_the_first_difference_of_two_versions():
    right = run_rows()[0]
    assert davsim.first_difference(right, run_rows()[0]) is None
    for fault, element in (("STUCK_ROW", "y[1,0]"), ("OTHER_SCALE", "y[0,0]")):
        found = davsim.first_difference(right, run_rows(fault)[0])
        assert (found.element, found.first.line, found.second.line) == (element, line_of(fault), line_of(fault))


@given(st.sets(st.integers(0, 23), min_size=1))
def test_spelt_elements_select_what_they_stand_for(elements):
    text = Named("x", 0, (2, 3, 4), np.dtype("f4")).spell(sorted(elements))
    shown, _, more = text.partition(" (and ")
    parts = eval(f"[{shown}]", {"x": np.arange(24).reshape(2, 3, 4)})
    selected = np.concatenate([np.ravel(part) for part in parts]).tolist()
    assert selected == sorted(elements)[: len(selected)]
    assert len(selected) + int(more.partition(" ")[0] or 0) == len(elements)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ress[0,0]", "did you mean 'res'"),
        ("res[8,70]", r"the nearest element is res\[7,63\]"),
        ("res[512]", r"the nearest element is res\[7,63\]"),
        ("res[1,2,3]", r"the nearest element is res\[1,2\]"),
        ("res[1:3]", r"write it like res\[0,0\]"),
        ("res", r"write it like res\[0,0\]"),
    ],
)
def test_an_element_that_does_not_exist(text, message):
    arrays = [Named("res", 0, (8, 64), np.dtype("f4"))]
    assert parse_element("res[-1, 2]", arrays)[1] == parse_element("res[450]", arrays)[1] == 450
    with pytest.raises(davsim.ArgumentError, match=message):
        parse_element(text, arrays)


def test_a_case_with_a_struct_among_its_arguments(cli):
    done = cli(f"why {EXAMPLES}/ascendc_add z[513] --no-timing")
    assert (done.status, "comes from x[513] and y[513]" in done.out) == (0, True)


def test_a_run_whose_memory_was_not_kept():
    result = kernel("long_sum").run(random(64), davsim.output(64, np.float32), 1, values=False, **QUICK)
    with pytest.raises(davsim.ArgumentError, match="precision=True"):
        davsim.why(result, "y[0]")


def test_the_command(cli, tmp_path):
    (tmp_path / "ref.py").write_text("def golden(x, res):\n    return (x + res + 1) * 2\n")
    flags = (
        f"--entry rows --arg x=f32[4,64] --arg res=f32[4,64] --out y=f32[4,64] --arg count=4 --golden {tmp_path}/ref.py"
    )
    wrong = cli(f"why {SOURCE} {flags} --arg fault=1 --json {tmp_path}/why.json")
    assert wrong.status == 1
    assert "the first wrong element is y[1,0]" in wrong.out
    assert json.loads((tmp_path / "why.json").read_text())["why"]["inputs"] == ["x[1,0]", "res[0,0]"]
    assert f"1. chains.cpp:{line_of('STUCK_ROW')} " in cli(f"run {SOURCE} {flags} --arg fault=1").out
    right = cli(f"why {SOURCE} y[3,1] {flags} --arg fault=0")
    assert (right.status, "comes from x[3,1] and res[3,1]" in right.out) == (0, True)
    unasked = cli(f"why {SOURCE} {flags} --arg fault=0")
    assert (unasked.status, "no element is wrong" in unasked.err) == (2, True)
    same = cli(f"why {SOURCE} {flags} --arg fault=0 --against {SOURCE}")
    assert (same.status, "the same bits in every output" in same.out) == (0, True)
