"""The HTML report, driven in a real browser."""

import dataclasses
import json
import re

import numpy as np
import pytest

from davsim._cli import main
from davsim.sim.advice import analyse
from davsim.traces.findings import Finding, Location
from davsim.traces.report import html
from davsim.traces.verdict import Verdict, map_errors
from support import EXAMPLES
from support.browser import browser
from support.kernels import compile_body, kernel_file
from support.recordings import pipeline
from support.tasks import diamond

HOSTILE = "</script><img src=x onerror='window.ran=1'><script>window.ran=1</script><!-- {{ 7*7 }}"
PAINTED = """(() => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let i = 0; i < data.length; i += 4) count += [0, 1, 2].every((c) => Math.abs(data[i + c] - %s[c]) < 6);
    return count;
})()"""
MTE2_BLUE, WARNING_AMBER, ERROR_RED = "[0x28, 0x68, 0xc8]", "[0x9a, 0x5a, 0]", "[0xc4, 0x20, 0x20]"
# The contrast ratio of WCAG 2, between an element's text and all that is painted behind it.
CONTRAST = """(() => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const light = (colours) => {
        for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => c / 255)
            .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = [];
    for (let at = element; at; at = at.parentElement) behind.unshift(getComputedStyle(at).backgroundColor);
    const ratio = light(behind) / light([getComputedStyle(element).color]);
    return [Math.max(ratio, 1 / ratio), element.outerHTML.slice(0, 80)];
})()"""
ROWS = """\
extern "C" __global__ __aicore__ void rows(__gm__ float* x, __gm__ float* y, int32_t fault) {
  __ubuf__ float *in = (__ubuf__ float*)0, *out = (__ubuf__ float*)0x1000;
  set_mask_norm(); set_vector_mask(-1, -1);
  for (int i = 0, row = 4 * get_block_idx(); i < 4; i++, row++) {
    copy_gm_to_ubuf(in, x + row * 128, 0, 1, 16, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    vmuls(out, in, 2.0f, fault == 1 && row == 7 ? 1 : 2, 1, 1, 8, 8);
    if (fault != 3 || i < 2) set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm(y + row * 128, out, 0, 1, 16, 0, 0);
    if (fault == 2 && row == 68) copy_ubuf_to_gm(y + 8 * 128, out, 0, 1, 16, 0, 0);
    pipe_barrier(PIPE_ALL);
  }
}
"""
SOUND, HALF_OF_ROW_7, BLOCK_17_IN_ROW_8, DEADLOCK = range(4)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("chromium")) as opened:
        yield opened


def show(page, folder, recording):
    html.save(analyse(recording, advise=False, findings=recording.findings), recording, folder / "report.html")
    load(page, folder / "report.html")


def run_rows(folder, fault, *flags, golden=True):
    """Returns the exit status, and leaves report.html and trace.h5."""
    arguments = ["--arg", "x=f32[80,128]", "--arg", f"fault={fault}", "--out", "y=f32[80,128]", "--block-dim", "20"]
    arguments += ["--golden", EXAMPLES / "race/ref.py"] if golden else []
    files = ["--html", folder / "report.html", "--trace", folder / "trace.h5"]
    return main(list(map(str, ["run", kernel_file(ROWS), *arguments, *files, *flags])))


def load(page, path, **screen):
    page.open(path, **screen)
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
    assert page.text("#tip").startswith("vabs.f16 dst=UB:0x0\nvector core 0, V, block 0, row 3: cycles 150 to 190")
    page.click_at(x, y)
    assert "k.cpp:4" in page.text("#selection") and "绝对值" in page.text(".chosen")

    page.click("[data-key=w]")
    assert visible_cycles(page) == [0, 545]
    page.press("w", "w")
    assert visible_cycles(page) == [102, 238]
    page.press("f")
    page.click_at(x, box["y"] + 30)  # On the core's name, which selects nothing.
    page.press("w")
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
    found = Finding("race", "error", HOSTILE, (Location(HOSTILE, 2, HOSTILE, HOSTILE),), HOSTILE)
    texts, errors = (HOSTILE,), map_errors(HOSTILE, np.ones(3, bool))
    recording.verdict = Verdict("failed", HOSTILE, texts, texts, (errors,), texts, (found,), (found,))
    show(page, tmp_path, dataclasses.replace(recording, verdicts={HOSTILE: HOSTILE}, notes=(HOSTILE,)))
    page.click("[data-line]")
    assert HOSTILE in page.text("#selection") and page.text("#verdict p") == f"FAILED {HOSTILE}"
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
    page.press("ArrowRight")
    assert "operands left out" in page.text("#selection") and "--perfetto" in page.text("#no-operands")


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

    page.press("c", "t", "t")
    assert page.text("#selection").startswith("task 2, block 0") and "after task 0" in page.text("#selection")
    page.press("ArrowDown")
    assert page.text("#selection").count(", block 0, row") == 1 and "tasks.cpp:" in page.text("#selection a")


def cores_in_view(page):
    return re.findall(r"core (\d+)", page.evaluate("canvas.ariaLabel"))


def test_a_mismatch_fails_at_the_top_with_a_picture(page, tmp_path):
    assert run_rows(tmp_path, HALF_OF_ROW_7) == 1
    assert main(["report", str(tmp_path / "trace.h5"), "--no-advice", "--html", str(tmp_path / "stored.html")]) == 0
    for name in ("report.html", "stored.html"):
        load(page, tmp_path / name)
        assert page.text("#verdict p") == "FAILED wrong values in y" and page.box("#verdict")["bottom"] < 150
        assert "64 of the 10,240 elements of y are out of tolerance, all within y[7:8, 64:128]" in page.text("figure")
        [spot] = page.each("figure rect", "['x', 'y', 'width', 'height'].map((name) => +element.getAttribute(name))")
        assert spot == [64, 7, 64, 1]
        assert "#line-0-8" in page.each("#verdicts a", "element.hash")


def test_a_pass_says_what_it_left_out(page, tmp_path):
    def verdicts(*flags):
        """Of the run's own page, and of one from its trace."""
        assert run_rows(tmp_path, BLOCK_17_IN_ROW_8, *flags, golden=False) == 0
        assert main(["report", str(tmp_path / "trace.h5"), "--no-advice", "--html", str(tmp_path / "stored.html")]) == 0
        for name in ("report.html", "stored.html"):
            load(page, tmp_path / name)
            yield " ".join(page.text("#verdict").split())

    for text in verdicts("--suppress", "race"):
        assert text.startswith("PASSED") and "did NOT compare values" in text and "Suppressing race." in text
        assert "1 suppressed finding: race error[race]" in text and page.each("#findings") == []
    for text in verdicts("--accepted", tmp_path / "accepted.toml", "--update-accepted"):
        assert text.startswith("PASSED") and "1 accepted finding: race error[race]" in text
    own, stored = verdicts("--no-check")
    assert own.startswith("PASSED") and "did NOT check for races" in own
    assert stored.startswith("FAILED error[race]") and "found on checking the trace" in stored


def test_a_trace_with_no_verdict_does_not_pass(page, tmp_path):
    cut_short = {"order": np.arange(4, dtype=np.int32), "gaps": ("the log is cut short",), "is_vendor_dump": True}
    show(page, tmp_path, dataclasses.replace(pipeline(), **cut_short))
    assert page.text("#verdict strong") == "NO VERDICT" and "the log is cut short" in page.text("#verdict")
    assert page.evaluate(PAINTED % ERROR_RED) == 0


def test_a_race_between_cores_shows_both(page, tmp_path):
    assert run_rows(tmp_path, BLOCK_17_IN_ROW_8) == 1
    load(page, tmp_path / "report.html")
    page.click("[data-finding]")
    assert cores_in_view(page) == ["2", "17"] and "Showing 2 of 20 cores" in page.text("#group")
    assert "vector core 2, MTE3, block 2" in page.text("#selection")
    page.click("#selection button")
    assert "vector core 17, MTE3, block 17" in page.text("#selection")
    page.click("#show-all")
    assert cores_in_view(page)[:2] == ["0", "1"]


def test_a_deadlock_is_marked_where_it_waits(page, tmp_path):
    assert run_rows(tmp_path, DEADLOCK) == 1
    load(page, tmp_path / "report.html")
    assert re.fullmatch(r"FAILED deadlock at \w+\.cpp:10; wrong values in y", page.text("#verdict p"))
    assert "did not run to its end" in page.text("#verdict") and page.evaluate(PAINTED % ERROR_RED) > 5000
    page.click("[data-finding]")
    assert page.text("#selection").startswith("wait_flag source=V, target=MTE3") and cores_in_view(page) == ["0"]
    assert (
        "never ends" in page.text("#selection") and page.evaluate("document.querySelector('.chosen').id") == "line-0-10"
    )


def test_a_sound_run_has_no_alarming_colour_and_names_its_cores(page, tmp_path):
    assert run_rows(tmp_path, SOUND) == 0
    load(page, tmp_path / "report.html")
    assert page.text("#verdict").strip() == "PASSED y matches the golden; no findings"
    reddish = PAINTED.replace("[0, 1, 2].every((c) => Math.abs(data[i + c] - %s[c]) < 6)", "data[i] > data[i + 2] + 90")
    assert page.evaluate(reddish) == 0
    page.evaluate("(scroller.scrollTop = 60)")
    assert cores_in_view(page)[0] == "0"  # Its band has scrolled away, and some of its lanes have not.
    page.click("#critical")
    [core] = cores_in_view(page)
    assert page.text("#group-title").startswith(f"The critical path is on vector core {core}.")
    page.press("p")
    assert f"vector core {core}," in page.text("#selection") and "on the critical path" in page.text("#selection")


def test_by_keyboard_alone(page, tmp_path):
    def selected():
        text = page.text("#selection")
        return text.split()[0], int(re.search(r"row (\d+)", text)[1])

    show(page, tmp_path, pipeline(tiles=10, cores=30))
    page.tab_to("#canvas")
    page.press("ArrowRight", "ArrowRight")
    assert selected() == ("vabs.f16", 7)
    page.press("ArrowDown")
    assert selected() == ("wait_flag", 10) and "released by set_flag at k.cpp:2" in page.text("#selection")
    page.press("g")
    assert selected() == ("set_flag", 9)
    assert "releases wait_flag at k.cpp:3 (vector core 0, V, from cycle 290)" in page.text("#selection")
    page.press("ArrowUp", "End", "w", "w", "w", "w")
    first, last = visible_cycles(page)
    assert selected() == ("copy.f16", 36) and first < 1000 < last < first + 100
    page.press(*["ArrowDown"] * 40)
    assert "vector core 10," in page.text("#selection") and "10" in cores_in_view(page)

    page.press("Enter")
    assert page.evaluate("document.querySelector(':target').id") == "line-0-1"
    page.tab_to("[data-line=line-0-3]", most=3)
    page.press("Enter", "n")
    assert selected() == ("wait_flag", 42) and "Instruction 2 of 300" in page.text("#group")
    assert 0 <= page.evaluate("canvas.getBoundingClientRect().top") < 900
    page.press("h")
    assert selected() == ("vabs.f16", 3) and cores_in_view(page) == ["0"]
    page.press("Escape", "Escape")
    assert page.text("#selection") == "" and len(cores_in_view(page)) > 1
    assert page.seen("Runtime.exceptionThrown") == []


@pytest.fixture(scope="module")
def matmul(tmp_path_factory):
    """The page of a kernel with calls, two kinds of core and lines that issue nothing; and its JSON."""
    folder = tmp_path_factory.mktemp("matmul")
    trace, path, figures = (str(folder / name) for name in ("trace.h5", "report.html", "report.json"))
    assert main(["run", str(EXAMPLES / "ascendc_matmul_relu"), "--trace", trace]) == 0
    assert main(["report", trace, "--html", path, "--json", figures]) == 0
    return folder / "report.html", json.loads((folder / "report.json").read_text())


def assert_shows(cell, wanted):
    """A number must be right to the last digit that is shown."""
    if isinstance(wanted, str):
        assert cell == wanted
        return
    digits, unit = re.fullmatch(r"([\d,.]*) ?(%|B|KiB|MiB|)", cell).groups()
    scale = {"%": 0.01, "KiB": 1024, "MiB": 1024**2}.get(unit, 1)
    step = 10 ** -len(digits.partition(".")[2])
    assert abs(float(digits.replace(",", "") or 0) - wanted / scale) <= step * 0.5001, (cell, wanted)


def test_the_tables_equal_the_json(page, matmul):
    path, report = matmul
    load(page, path)

    def fields(key, *names):
        return [[name.format(**item) if "{" in name else item[name] for name in names] for item in report[key]]

    def place(*lines):
        return "matmul_relu.cpp:" + ",".join(map(str, sorted({line["line"] for line in lines})))

    def roof(point):
        gops = min(point["peak_gops"], point["operations_per_byte"] * point["peak_gb_per_s"])
        return [gops, point["gops"] / gops, "compute" if gops == point["peak_gops"] else "bandwidth"]

    expected = {
        "Advice": [[a["gain"], a["saved_cycles"], place(*a["locations"]), a["message"]] for a in report["advice"]],
        "Critical path": [
            [line["critical_cycles"] / report["cycles"], line["critical_cycles"], place(line), None]
            for line in report["lines"][:10]
        ],
        "Pipes": fields("pipes", "core", "pipe", "instructions", "busy_cycles", "busy", "stalled_cycles", "stalled"),
        "Cores": fields(
            "cores", "core", "{used} of {available}", "first_cycles", "mean_cycles", "last_cycles", "imbalance"
        ),
        "Bytes per path": [
            ["{source} to {target}".format(**p), p["transfers"], p["bytes"], p["bytes"] / p["transfers"], p["gb_per_s"]]
            for p in report["paths"]
        ],
        "Buffers": [[*row, row[1] / row[2]] for row in fields("buffers", "memory", "peak_bytes", "capacity_bytes")],
        "Roofline": [[p["pipe"], p["operations_per_byte"], p["gops"], *roof(p)] for p in report["roofline"]],
    }
    assert page.each("[data-table]", "element.dataset.table") == [title for title, rows in expected.items() if rows]
    cells = "[...element.cells].map((cell) => cell.textContent)"
    for title, rows in expected.items():
        for shown, wanted in zip(page.each(f"[data-table='{title}'] tr", cells)[1:], rows, strict=True):
            for cell, value in zip(shown, wanted, strict=True):
                if value is not None:
                    assert_shows(cell, value)

    own = {int(row[4]): row for row in page.each(".source tr[id]:not(.calls)", cells) if any(row[:4])}
    callers = set(page.each(".source .calls .line", "+element.textContent"))
    lines = {line["line"]: line for line in report["lines"] if line["line"] not in callers}
    assert own.keys() == lines.keys() and lines[20]["instructions"] == 0 < lines[20]["critical_cycles"]
    for number, row in own.items():
        names = ("instructions", "busy_cycles", "stalled_cycles", "critical_cycles")
        assert [int(cell.replace(",", "") or 0) for cell in row[:4]] == [lines[number][name] for name in names]
        assert row[5].strip() == lines[number]["text"]


def test_every_file_and_line_is_a_link_to_that_line(page, tmp_path, matmul):
    assert run_rows(tmp_path, BLOCK_17_IN_ROW_8) == 1
    for path in (matmul[0], tmp_path / "report.html"):
        load(page, path)
        links = page.each(
            "a[href^='#line']", "[element.text, document.querySelector(element.hash).cells[4].textContent]"
        )
        assert len(links) > 8 and all(re.search(r"\d+$", text)[0] == line for text, line in links)
        page.each("a, script, #source", "element.remove()")
        assert not re.search(r"\.cpp:\d", page.text("body"))


def test_links_reach_into_long_files_and_tell_files_of_one_name_apart(page, tmp_path):
    recording = pipeline(file="a/k.py", source="".join(f"line {number}\n" for number in range(1, 1001)))
    recording.findings.append(Finding("race", "error", "odd", (Location("b/k.py", 2, "", "the host's line"),)))
    show(page, tmp_path, dataclasses.replace(recording, verdicts={"z": "see k.py:700,900 and k.py:1001"}))
    target = "document.querySelector(element.hash).cells[5].textContent"
    assert page.each("#verdicts a", target) == ["line 700", "line 900"]
    assert page.each("#findings a", target) == ["line 4", "the host's line"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_400_pixels_wide_and_with_enough_contrast(page, tmp_path, matmul, scheme):
    assert run_rows(tmp_path, BLOCK_17_IN_ROW_8, golden=False) == 1
    for path in (matmul[0], tmp_path / "report.html"):
        load(page, path, width=400, height=800, scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert max(page.each("body > section, [data-table]:has(.stacked)", "element.scrollWidth")) <= 400
        assert min(page.each("[data-table] .stacked td:last-child", "element.offsetWidth")) > 300
        page.click("[data-line]")
        assert page.text("#selection") and page.box("#canvas")["width"] > 300
        # The canvas writes in --on-colour on each of these.
        for name in ("error", "warning", "passed", *(f"pipe{number}" for number in range(7))):
            style = f"color: var(--on-colour); background: var(--{name})"
            page.evaluate(f"(document.body.appendChild(document.createElement('p')).style = {style!r})")
        ratio, worst = min(page.each("p, a, strong, li, pre, span, button, th, td:not(:empty)", CONTRAST))
        assert ratio >= 4.5, worst


def test_the_map_of_the_buffers(page, tmp_path, matmul):
    def rows():
        return page.each("#buffers tr:has(td)", "[...element.cells].slice(0, 4).map((cell) => cell.textContent)")

    assert run_rows(tmp_path, SOUND) == 0
    load(page, tmp_path / "report.html")
    assert page.each("#buffers h3") == ["UB of vector core 0, block 0 of rows: up to 4.5 KiB of 192 KiB"]
    assert [row[:3] for row in rows()] == [["in f32", "0x0000:0x0200", "512 B"], ["out f32", "0x1000:0x1200", "512 B"]]
    track, bar = page.box("#buffers tr:last-child .track"), page.box("#buffers tr:last-child .tensor")
    assert (bar["left"] - track["left"], bar["width"]) == pytest.approx(
        (track["width"] * 8 / 9, track["width"] / 9), abs=1
    )

    load(page, matmul[0])
    assert [title.split()[0] for title in page.each("#buffers h3")] == ["L1", "L0A", "L0B", "L0C", "UB"]
    assert ["queue", "0x0000:0x4000", "16 KiB", "matmul_relu.cpp:66"] in rows()  # 32 rows of 128 floats.

    show(page, tmp_path, pipeline(tiles=3, source="\n" * 4))
    assert rows() == [["(no name)", "0x0000:0x0300", "768 B", "k.cpp:1"]]
    show(page, tmp_path, pipeline(tiles=100))
    assert [row[:3] for row in rows()] == [["a f16", "0x0000:0x6400", "25 KiB"]]


def test_a_loop_that_polls_for_ever_is_marked(page, tmp_path):
    kernel = compile_body("while (*(volatile __gm__ float*)x != 5) dcci(x, SINGLE_CACHE_LINE);")
    kernel.run(np.zeros(16, np.float32), np.zeros(16, np.float32)).trace.save_html(tmp_path / "report.html")
    load(page, tmp_path / "report.html")
    assert page.text("#verdict p").startswith("FAILED error[deadlock] at")
    page.click("[data-finding]")
    assert "a loop polls global memory" in page.text("#selection") and page.text(".chosen .line") == "2"
