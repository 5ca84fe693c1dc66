import json

import numpy as np

import davsim
from support import EXAMPLES


def test_a_trace_shows_itself_even_if_its_run_was_not_timed(tmp_path):
    kernel, x = davsim.compile(EXAMPLES / "add/add.cpp"), np.ones(1000, np.float32)
    cycles = kernel.run(x, x, x.copy(), x.size).cycles
    trace = kernel.run(x, x, x.copy(), x.size, timing=False).trace
    trace.save_html(tmp_path / "add.html")
    trace.save_perfetto(tmp_path / "add.json")
    assert trace.report().startswith(f"add: {cycles:,} cycles")
    assert f"{cycles:,} cycles" in (tmp_path / "add.html").read_text()
    assert json.loads((tmp_path / "add.json").read_text())["otherData"]["cycles"] == cycles
