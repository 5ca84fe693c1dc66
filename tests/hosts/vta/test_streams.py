"""Streams of our own, against numpy."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import davsim
from support import EXAMPLES, lacking

UOPS, X, Y = 0x1004, 0x4000, 0x8000
FIRST_UOP = f"LOAD mem=UOP dram={UOPS // 4} y_size=1 x_size=1\n"
SEEDS = st.integers(0, 2**32 - 1)


def run(text, dram, uop=0, **options):
    stream = davsim.assemble_vta(text, config=options.get("config"))
    return davsim.run_vta(stream, {UOPS: np.array([uop], np.uint32), **dram}, **options)


def ending(elements, element_bytes=16):
    return f" push_next\nSTORE dram={Y // element_bytes} y_size=1 x_size={elements} pop_prev push_prev\nFINISH pop_next"


FORMULAS = {
    "MIN": np.minimum,
    "MAX": np.maximum,
    "ADD": np.add,
    "MUL": np.multiply,
    "SHR": lambda a, b: np.where(b >= 0, a >> np.abs(b), a << np.abs(b)),
}


@given(st.sampled_from(list(FORMULAS)), st.none() | st.integers(-9, 9), SEEDS)
def test_alu(operation, immediate, seed):
    x, y = np.random.default_rng(seed).integers(-9, 10, (2, 6, 16), np.int32), np.zeros((6, 16), np.int8)
    x[0] *= 1000
    operand = "" if immediate is None else f"use_imm imm={immediate}"
    alu = f"ALU op={operation} {operand} uop_end=1 outer=2 inner=3 dst_outer=3 dst_inner=1 src_outer=3 src_inner=1"
    result = run(
        f"{FIRST_UOP}LOAD mem=ACC dram={X // 64} y_size=1 x_size=12\n{alu}{ending(6)}", {X: x, Y: y}, uop=6 << 11
    )
    assert result.findings == []
    np.testing.assert_array_equal(
        y, FORMULAS[operation](x[0], x[1] if immediate is None else immediate).astype(np.int8)
    )


@given(st.lists(st.integers(0, 3), min_size=4, max_size=4), st.integers(1, 4), st.integers(1, 5), SEEDS)
def test_padded_narrow_load(pads, height, width, seed):
    x = np.random.default_rng(seed).integers(-128, 128, (4, 5, 16), np.int8)
    expected = np.pad(x[:height, :width], (pads[:2], pads[2:], (0, 0))) >> 4
    y, count = np.ones_like(expected), expected.size // 16
    padding = " ".join(f"pad_{side}={n}" for side, n in zip(("top", "bottom", "left", "right"), pads, strict=True))
    load = f"LOAD mem=ACC_8BIT dram={X // 16} y_size={height} x_size={width} x_stride=5 {padding}"
    shift = f"ALU op=SHR use_imm imm=4 uop_end=1 outer=1 inner={count} dst_inner=1"
    assert run(f"{FIRST_UOP}{load}\n{shift}{ending(count)}", {X: x, Y: y}).findings == []
    np.testing.assert_array_equal(y, expected)


def test_configuration_sizes_the_tensors(tmp_path):
    (tmp_path / "vta_config.json").write_text(
        '{"TARGET": "sim", "HW_VER": "0.0.1", "LOG_BATCH": 1, "LOG_BLOCK": 3, "LOG_WGT_BUFF_SIZE": 16}'
    )
    x, w = np.arange(16, dtype=np.int8).reshape(2, 8), np.arange(-32, 32, dtype=np.int8).reshape(8, 8)
    y, loops = np.zeros((2, 8), np.int8), "uop_end=1 outer=1 inner=1"
    loads = f"LOAD mem=INP dram={X // 16} y_size=1 x_size=1\nLOAD mem=WGT dram=96 y_size=1 x_size=1 push_next\n"
    text = f"{FIRST_UOP}{loads}GEMM reset {loops}\nGEMM {loops} pop_prev{ending(1)}"
    result = run(text, {X: x, 96 * 64: w, Y: y}, config=tmp_path / "vta_config.json")
    assert result.findings == []
    np.testing.assert_array_equal(y, (x.astype(int) @ w.T).astype(np.int8))


@pytest.mark.parametrize(
    ("text", "kind", "index"),
    [
        (f"{FIRST_UOP}ALU op=ADD use_imm uop_end=1 outer=1 inner=1{ending(1)}", "uninitialized", 1),
        (f"GEMM reset uop_end=1 outer=1 inner=1{ending(1)}", "uninitialized", 0),
        (f"{FIRST_UOP}GEMM reset uop_end=1 outer=3 inner=1 dst_outer=1024{ending(1)}", "out-of-bounds", 1),
        (f"{FIRST_UOP}GEMM reset uop_end=1 outer=2 inner=1 dst_outer=1{ending(2)}", "out-of-bounds", 2),
        (
            f"{FIRST_UOP}GEMM reset uop_end=1 outer=1 inner=1{ending(1)}".replace(
                "push_prev\nFINISH pop_next", "\nFINISH"
            ),
            "race",
            3,
        ),
        ("FINISH pop_prev", "deadlock", 0),
    ],
)
def test_faults(text, kind, index):
    [finding] = run(text, {Y: np.zeros(16, np.int8)}).findings
    assert (finding.kind, finding.severity) == (kind, "error")
    assert "the the" not in finding.message
    assert any(location.text.startswith(f"{index}: ") for location in finding.locations)


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        (bytes(16) + bytes(5), "truncated: instruction 1"),
        (bytes(16) + bytes([7]) + bytes(15), "instruction 1 has the unknown opcode 7"),
        (bytes(32), "no FINISH: it ends with instruction 1"),
    ],
)
def test_bad_streams(stream, message):
    with pytest.raises(davsim.ArgumentError, match=message):
        davsim.run_vta(stream, {})


@given(st.binary(min_size=16, max_size=16), st.sampled_from(["0.0.1", "0.0.2"]))
def test_any_word_is_refused_or_survives_the_round_trip(word, version):
    try:
        text = davsim.disassemble_vta(word, version)
    except davsim.ArgumentError as error:
        assert "instruction 0" in str(error)
    else:
        assert davsim.disassemble_vta(davsim.assemble_vta(text, version), version) == text


def test_example():
    subprocess.run([sys.executable, EXAMPLES / "vta/gemm.py"], check=True)


def test_c_program_through_the_driver(tmp_path):
    compiler = shutil.which("cc") or lacking("A C compiler")
    library = davsim.build_vta_driver()
    subprocess.run([compiler, Path(__file__).with_name("gemm_host.c"), library, "-o", tmp_path / "gemm"], check=True)
    done = subprocess.run([tmp_path / "gemm"], capture_output=True, text=True, check=False)
    assert done.stdout == "0 wrong; a run that hangs returns 1\n"
    assert "error[deadlock]" in done.stderr
