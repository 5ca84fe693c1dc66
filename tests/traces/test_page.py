"""The HTML report, driven in a real browser."""

import dataclasses
import re

import numpy as np
import pytest

from davsim.sim.advice import analyse
from davsim.traces.report import html
from support.browser import browser
from support.recordings import pipeline
from support.tasks import diamond

HOSTILE = "</script><img src=x onerror='window.ran=1'><script>window.ran=1</script><!-- {{ 7*7 }}"
PAINTED = """(() => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let i = 0; i < data.length; i += 4) count += [0, 1, 2].every((c) => Math.abs(data[i + c] - %s[c]) < 6);
    return count;
})()"""
MTE2_BLUE, WARNING_AMBER = "[0x3b, 0x7d, 0xdd]", "[0xb5, 0x6a, 0]"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("chromium")) as opened:
        yield opened


def show(page, folder, recording):
    html.save(analyse(recording, advise=False, findings=recording.findings), recording, folder / "report.html")
    page.open(folder / "report.html")
    while page.text("#range") == "Loading...":
        pass
    assert page.evaluate("document.body.dataset.ready"), page.text("#range")
    assert page.seen("Runtime.exceptionThrown") == []
    assert [event["request"]["url"][:5] for event in page.seen("Network.requestWillBeSent")].count("file:") == 1
    assert not [e for e in page.seen("Network.requestWillBeSent") if e["request"]["url"].startswith("http")]


def visible_cycles(page):
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", page.text("#range"))[:2]]


def test_zooming_panning_and_selecting(page, tmp_path):
    show(page, tmp_path, dataclasses.replace(pipeline(tiles=10), verdicts={"z": "12 of 64 elements differ"}))
    assert page.text("#range") == "cycles 0 to 1,090, 10 arrows"
    assert page.evaluate(PAINTED % MTE2_BLUE) > 5000 and page.evaluate(PAINTED % WARNING_AMBER) > 500
    assert "12 of 64 elements differ" in page.text("#verdicts")
    assert [page.text(f"#line-0-4 td:nth-child({n})") for n in (1, 2)] == ["10", "400"]

    box = page.box("#canvas")
    x, y = box["x"] + 64 + (box["width"] - 64) * 170 / 1090, box["y"] + 52  # The first vabs.
    page.mouse("Moved", x, y)
    assert page.text("#tip").startswith("vabs.f16 dst=UB:0x0\nvector core 0, V, row 3: cycles 150 to 190")
    page.click_at(x, y)
    assert "k.cpp:4" in page.text("#selection") and "绝对值" in page.text(".chosen")

    page.click("[data-key=w]")
    assert visible_cycles(page) == [273, 818]
    page.mouse("Pressed", x + 200, y, button="left")
    page.mouse("Moved", x, y, button="left")
    page.mouse("Released", x, y, button="left")
    first, last = visible_cycles(page)
    assert first > 300 and last - first == pytest.approx(545, abs=1)
    page.mouse("Wheel", x, y, deltaX=0, deltaY=-200, modifiers=2)
    while visible_cycles(page) == [first, last]:
        pass
    assert np.diff(visible_cycles(page)) < 400

    page.click("[data-finding]")
    assert visible_cycles(page) == [130, 210] and "warning[state]: odd" in page.text("#selection")


def test_names_and_source_stay_text(page, tmp_path):
    recording = pipeline(file=HOSTILE, source=f"{HOSTILE}\n" * 4, kernel=HOSTILE)
    show(page, tmp_path, dataclasses.replace(recording, verdicts={HOSTILE: HOSTILE}, notes=(HOSTILE,)))
    assert page.evaluate("[window.ran ?? 0, document.images.length, document.scripts.length]") == [0, 0, 2]
    assert page.text("h1") == page.text("#line-0-1 td:last-child") == page.text("#verdicts pre") == HOSTILE


def test_a_run_with_no_instructions(page, tmp_path):
    show(page, tmp_path, dataclasses.replace(pipeline(0), findings=[]))
    assert page.text("#range") == "cycles 0 to 90, 0 arrows"


def test_a_million_instructions(page, tmp_path):
    show(page, tmp_path, pipeline(tiles=31_250, cores=8))
    assert (tmp_path / "report.html").stat().st_size < 10e6
    assert page.evaluate("document.querySelectorAll('*').length") < 1000
    assert page.text("#range").endswith("zoom in for arrows") and page.evaluate(PAINTED % MTE2_BLUE) > 50_000
    page.click("[data-finding]")
    assert visible_cycles(page) == [130, 210] and page.text("#selection").startswith("vabs.f16 dst=UB:0x0")


def test_a_task_opens_to_its_pipes(page, tmp_path):
    recording = diamond().trace._recording
    show(page, tmp_path, recording)
    assert page.evaluate(PAINTED % MTE2_BLUE) == 0
    bar = page.evaluate("JSON.parse(document.getElementById('data').textContent).bars")[0]
    box = page.box("#canvas")
    middle = (bar["start"] + bar["end"]) / 2 / recording.timing.cycles
    page.click_at(box["x"] + 112 + middle * (box["width"] - 112), box["y"] + 22 + 9)
    assert page.text("#selection").startswith("task 0, block 0\nvector core 0: cycles")
    assert "on the critical path" in page.text("#selection") and visible_cycles(page)[1] < recording.timing.cycles
    assert page.evaluate(PAINTED % MTE2_BLUE) > 500
    page.click_at(box["x"] + 30, box["y"] + 22 + 9)
    assert page.evaluate(PAINTED % MTE2_BLUE) == 0 and page.seen("Runtime.exceptionThrown") == []
