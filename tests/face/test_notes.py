"""What a run ignored is said wherever its result is shown."""

import json
from pathlib import Path

import davsim

SOURCE = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void k() { AscendC::GetSystemCycle(); }
"""


def test_a_note_reaches_every_output(folder, cli):
    Path("k.cpp").write_text(SOURCE)
    for name in ("a", "b"):
        Path(f"{name}.case.toml").write_text('kernel = "k.cpp"\ntiming = false')
    assert "note: GetSystemCycle" in str(davsim.compile("k.cpp").run(timing=False))
    assert cli("run a.case.toml --json out.json").out.count("note: GetSystemCycle") == 1
    assert json.loads(Path("out.json").read_text())["cases"][0]["notes"][0].startswith("GetSystemCycle")
    assert cli("run a.case.toml b.case.toml").out.count("note: GetSystemCycle") == 2
