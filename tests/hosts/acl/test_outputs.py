"""`davsim exec` writes what `davsim run` writes."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest

from support import EXAMPLES

PROGRAM = [EXAMPLES / "host/main.cpp", EXAMPLES / "add/add.cpp"]
SUMS = """#include "acl/acl.h"
__global__ __aicore__ void sums(__gm__ uint8_t* x, __gm__ uint8_t* y) {
  __ubuf__ half* rows = (__ubuf__ half*)0;
  set_vector_mask(-1, -1);
  copy_gm_to_ubuf(rows, (__gm__ half*)x, 0, 1, 8 * 256, 0, 0);
  pipe_barrier(PIPE_ALL);
  for (int row = 1; row < 256; ++row) {
    vadd(rows, rows, rows + 128 * row, 1, 1, 1, 1, 8, 8, 8);
    pipe_barrier(PIPE_ALL);
  }
  copy_ubuf_to_gm((__gm__ half*)y, rows, 0, 1, 8, 0, 0);
}
int main(int count, char**) {
  static uint16_t tenths[256 * 128];
  for (auto& bits : tenths) bits = 0x2E66;
  uint8_t *x, *y;
  aclrtSetDevice(0);
  aclrtMalloc((void**)&x, sizeof tenths, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&y, 256, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, sizeof tenths, tenths, sizeof tenths, ACL_MEMCPY_HOST_TO_DEVICE);
  sums<<<1, nullptr, nullptr>>>(x, y);
  aclrtSynchronizeDevice();
  aclrtFree(x);
  if (count > 1) aclrtFree(x);
}
"""


@pytest.fixture
def sums(tmp_path_factory, tmp_path, monkeypatch):
    path = tmp_path_factory.getbasetemp() / "sums.asc"
    path.write_text(SUMS)
    monkeypatch.chdir(tmp_path)
    return path


def test_page_junit_coverage_and_baseline(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = "--html page.html --junit out.xml --coverage lines.info --json out.json --baseline cycles.json"
    assert cli(f"exec {flags} --update-baseline", *PROGRAM).status == 0
    total = sum(launch["cycles"] for launch in json.loads((tmp_path / "out.json").read_text())["launches"])
    stored = json.loads((tmp_path / "cycles.json").read_text())
    [(name, cycles)] = stored["cycles"]["910B3"].items()
    assert name.endswith("main.cpp[with=add.cpp]") and cycles == total
    assert "vadd" in (tmp_path / "page.html").read_text()
    assert f"SF:{PROGRAM[1]}" in (tmp_path / "lines.info").read_text()

    stored["cycles"]["910B3"][name] = total // 2
    (tmp_path / "cycles.json").write_text(json.dumps(stored))
    slower = cli("exec --baseline cycles.json --junit out.xml --artifacts kept", *PROGRAM)
    assert slower.status == 1 and "davsim: failed: regression: +100.0%" in slower.out
    assert "regression" in ElementTree.parse("out.xml").find("testsuite/testcase/failure").get("message")
    assert sorted(path.name for path in tmp_path.glob("kept/*/*")) == ["report.html", "trace.h5"]


def test_precision_names_the_line_that_rounds(cli, sums, tmp_path):
    done = cli("exec --precision --json out.json", sums)
    assert done.status == 0 and "precision: lines by the error that they add" in done.out
    [launch] = json.loads((tmp_path / "out.json").read_text())["launches"]
    [line] = launch["precision"]["lines"]
    total, tenth = np.float16([0, 0.1])
    for _ in range(256):
        total += tenth
    assert "vadd(" in SUMS.splitlines()[line["line"] - 1]
    # An error is measured against the element's size plus the array's typical size, which here is the same.
    assert line["error"] == pytest.approx(abs(float(total) / (256 * float(tenth)) - 1) / 2, rel=0.02)


def test_findings_at_the_hosts_lines_can_be_accepted(cli, sums):
    assert cli("exec", sums, "--", "twice").status == 1
    assert cli("exec --accepted known.json --update-accepted", sums, "--", "twice").status == 0
    done = cli("exec --accepted known.json", sums, "--", "twice")
    assert done.status == 0 and "1 accepted finding" in done.out
