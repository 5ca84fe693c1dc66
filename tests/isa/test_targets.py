"""Generations differ by what their folders state, and headers follow the chip."""

from dataclasses import replace

import numpy as np
import pytest

import davsim
from davsim.frontend.source.unit import Source, preprocess
from davsim.isa.davinci.c220.target import C220
from davsim.isa.davinci.common.table import Table
from davsim.isa.targets import declared_form, load_machine
from support.kernels import compile_body, compile_text, kernel_file

SIZES = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void k(GM_ADDR out) {
  ((__gm__ uint32_t*)out)[0] = AscendC::TOTAL_UB_SIZE / 1024;
  ((__gm__ uint32_t*)out)[1] = AscendC::TOTAL_L0C_SIZE / 1024;
}
"""


@pytest.mark.parametrize(
    ("chip", "call", "message"),
    [
        ("910A", "wait_flag_dev(1);", "910A has no wait_flag_dev; choose a chip such as 910B3"),
        (
            "910B3",
            "copy_ubuf_to_cbuf((__cbuf__ void*)0, (__ubuf__ void*)0, 0, 1, 1, 0, 0);",
            "910B3 has no copy_ubuf_to_cbuf; choose a chip such as 910A",
        ),
    ],
)
def test_an_instruction_of_another_generation_is_refused_at_its_line(chip, call, message):
    with pytest.raises(davsim.NotModelledError, match=f":2: {message}"):
        compile_body(call, chip=chip)


def test_a_generation_may_redefine_an_instruction_and_drop_another():
    earlier, table = load_machine("910B3").target, Table("davsim.isa.davinci.c220.instructions")
    table.define(replace(earlier.instructions["vadd"], cost="slow"))

    class Later(C220):
        name, tables, dropped = "later", (*C220.tables, table), frozenset({"vsub"})

    assert declared_form(Later(), "vadd.0.f32.f32.f32").op.cost == "slow"
    assert earlier.form("vadd.0.f32.f32.f32").op.cost == "arithmetic"
    assert "vsub" not in Later().instructions
    assert declared_form(Later(), "vsub.0.f32.f32.f32").instruction is earlier.instructions["vsub"]


def test_headers_see_the_sizes_of_the_chip(tmp_path):
    (tmp_path / "big.toml").write_text('base = "910B3"\nmemory_kib = { UB = 256, L0C = 512 }\n')
    out = np.zeros(2, np.uint32)
    compile_text(SIZES, chip=tmp_path / "big.toml").run(out)
    assert out.tolist() == [256, 512]


def test_chips_with_equal_buffers_share_their_builds():
    first, second = (Source(kernel_file(SIZES), machine=load_machine(chip)) for chip in ("910B3", "910B4"))
    assert preprocess(first, "vector").text == preprocess(second, "vector").text


def test_a_layout_that_the_chip_lacks_is_refused():
    with pytest.raises(davsim.ArgumentError, match="core='unified' is no kind of kernel on A2 and A3"):
        compile_body("", core="unified")
