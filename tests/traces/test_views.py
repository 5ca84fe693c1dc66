import csv
import dataclasses
import json

import pytest
from markdown_it import MarkdownIt

from davsim._interop import profiler
from davsim.sim.advice import analyse
from davsim.traces.report import text
from support.recordings import pipeline


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def profile(tmp_path):
    profiler.save(pipeline(tiles=2, cores=3), tmp_path)
    return tmp_path


def test_the_profilers_timeline(profile):
    trace = json.loads((profile / "trace.json").read_text())
    assert (trace["profilingType"], trace["displayTimeUnit"], trace["schemaVersion"]) == ("op", "ns", 2)
    events = [event for event in trace["traceEvents"] if event["pid"] == "core0.veccore1"]
    first = next(event for event in events if event["name"] == "VABS")
    assert (first["ph"], first["tid"], first["cname"]) == ("X", "VECTOR", "cq_build_failed")
    assert (first["ts"], first["dur"]) == (150 / 1800, 40 / 1800)
    assert first["args"] == {"pc_addr": "0xc", "code": "k.cpp:4", "detail": "dst:UB:0x0"}
    assert [event["ph"] for event in events if event["name"] == "WAIT_FLAG"] == ["B", "E", "B", "E"]
    assert [(event["ph"], event["cat"]) for event in events if event["name"] == "flow"][:2] == [
        ("s", "MTE2ToVECTOR"),
        ("t", "MTE2ToVECTOR"),
    ]
    assert {event["args"]["sort_index"] for event in events if event["name"] == "process_sort_index"} == {3}


def test_the_profilers_tables(profile):
    first = table(profile / "core1.veccore0" / "core1.veccore0_instr_exe.csv")[0]
    assert list(first) == ["instr", "addr", "pipe", "call_count", "cycles", "running_time(us)", "detail"]
    assert list(first.values())[:6] == ["COPY", "0", "MTE2", "2", "300", "0.140000"]
    assert table(profile / "instr_exe.csv")[0]["call_count"] == "6"
    cores = table(profile / "PipeUtilization.csv")
    assert [core["block_id"] for core in cores] == ["0", "1", "2"]
    assert len(cores[0]) == 49 and list(cores[0])[-2:] == ["aiv_scalar_wait_time(us)", ""]
    assert list(cores[0])[11:14] == ["aic_mte3_ratio", "aic_mte3_active_bw(GB/s)", "aic_fixpipe_time(us)"]
    assert (cores[0]["aic_time(us)"], cores[0]["aiv_total_cycles"]) == ("NA", "290")
    assert float(cores[0]["aiv_vec_ratio"]) == pytest.approx(80 / 290, abs=1e-6)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", "\t=1", '=a,"b"\r=c'])
def test_a_file_name_is_no_formula(tmp_path, name):
    profiler.save(pipeline(file=name), tmp_path)
    assert table(tmp_path / "core0.veccore0" / "core0.veccore0_code_exe.csv")[0]["code"] == f"'{name}:1"


@pytest.mark.parametrize(
    "hostile",
    ["a | b", "x` <b>y</b> `", "[a](b) ![c](d)", "*p = _q_ * r; ~~s~~", "<script>a &amp; b</script>", "``` \\|"],
)
def test_markdown_keeps_names_and_source_as_text(hostile):
    recording = pipeline(file=hostile.replace("/", ""), source=f"{hostile}\n" * 4, kernel=f"{hostile}\n# heading")
    recording = dataclasses.replace(recording, verdicts={hostile: f"```\n{hostile}"})
    markdown = text.as_markdown(text.describe(analyse(recording, advise=False, findings=[])))
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    inlines = [block.children for block in blocks if block.type == "inline"]
    assert {part.type for parts in inlines for part in parts} <= {"text", "code_inline"}
    assert not [block for block in blocks if block.type == "html_block" or block.tag == "h1"]
    contents = ["".join(part.content for part in parts) for parts in inlines]
    assert contents[0] == f"{hostile} # heading" and contents.count(hostile) >= 2
    assert [block.content for block in blocks if block.type == "fence"] == [f"```\n{hostile}\n"]
