"""No slip in an example may change an output, under any schedule, and pass. `pytest -s` prints the figures."""

import functools
import re
import shutil
from collections import Counter

import numpy as np
import pytest

import davsim
from davsim._cases.casefile import read_case
from davsim._cases.model import Case
from davsim._cases.running.runner import attempt
from davsim.hosts.pyasc.tilers import enumerations
from support import EXAMPLES, pto_include
from support.matmul import tile
from support.mutants import SELECTOR, with_mutants

SMALLER = {
    "add": {"args": {"n": 50_003}, "block_dim": 2},
    "softmax": {"args": {"rows": 5, "columns": 200}, "block_dim": 2},
    "matmul": {"args": {"m": 144, "k": 528, "n": 272}, "block_dim": 2},
    "ascendc_add": {"block_dim": 2},
    "ascendc_layer_norm": {"args": {"rows": 7, "columns": 201}, "block_dim": 2},
    "ascendc_matmul_relu": {},
    "op_rms_norm": {},
    "matmul_api": {},
    "pto": {},
}
SCHEDULES = ({"schedule": "timed", "timing": True}, {"schedule": "adversarial"})
LIMITS = {"instructions": 100_000, "branches": 1_000_000}


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count
    path.write_text(text)


def pto_case(folder):
    arrays = {"args": {"x": "f32[32,64]", "y": "f32[32,64]"}, "outputs": {"z": "f32[32,64]"}}
    source = {"kernel": str(folder / "add.cpp"), "entry": "add<float, 16>", "include_dirs": [pto_include()]}
    return Case(**source, **arrays, block_dim=2, golden=str(EXAMPLES / "add/ref.py"))


def matmul_api_case(folder):
    """The kernel without its host code, and a tiling for the two vector cores of one block."""
    kernel, golden = folder / "matmul_relu.asc", folder / "ref.py"
    edit(kernel, r"(?s)template <typename T>\nuint8_t\* OnDevice.*", "")
    golden.write_text("def golden(a, b, bias):\n    return (a.astype(float) @ b.astype(float) + bias).clip(0)\n")
    order = enumerations()["MatrixTraverse"]["FIRSTM"]
    tiling = vars(tile(50, 45, 40, bias=True, SetFixSplit=(32, 32, -1), SetTraverse=order)) | {
        "M": 90,
        "usedCoreNum": 2,
    }
    args = {"a": "f16[90,40]", "b": "f16[40,45]", "bias": "f32[45]", "workspace": "workspace[17000000]", "t": tiling}
    return Case(kernel=str(kernel), args=args, outputs={"c": "f32[90,45]"}, block_dim=1, golden=str(golden))


WITHOUT_A_CASE_FILE = {"pto": pto_case, "matmul_api": matmul_api_case}


def guarded_case(name, folder):
    """A copy of the example that takes the number of a mutant, with the mutants."""
    shutil.copytree(EXAMPLES / name, folder)
    case = WITHOUT_A_CASE_FILE[name](folder) if name in WITHOUT_A_CASE_FILE else read_case(folder / "case.toml")
    path = folder / "op_kernel/rms_norm.cpp" if case.op else folder / case.kernel
    source, mutants = with_mutants(path.read_text())
    path.write_text(SELECTOR.rstrip() + (" " if source.startswith("//") else "\n") + source)
    if case.op:
        edit(path, r"GET_TILING_DATA\(data, tiling\);", r"\g<0> mutant = data.slip;")
        edit(folder / "op_host/rms_norm_tiling.h", "END_TILING", r"TILING_DATA_FIELD_DEF(int32_t, slip); \g<0>")
        host = folder / "op_host/rms_norm.cpp"
        edit(host, "tiling.set_rows", r"tiling.set_slip(*context->GetAttrs()->GetInt(1)); \g<0>")
        edit(host, "SetInferShape", r'Attr("slip").Int(0); \g<0>')
    else:
        edit(path, r"(__global__[^{;]*?void \w+\()([^{;]*)\{", r"\1int slip, \2{ mutant = slip;")
    changes = SMALLER[name] | {"args": case.args | SMALLER[name].get("args", {})}
    return case.replaced(changes | {"timing": False, "limits": LIMITS}), mutants


def run(case, mutant, **settings):
    table = "attrs" if case.op else "args"
    outcome, details = attempt(case.replaced({table: getattr(case, table) | {"slip": mutant}} | settings))
    return outcome, details and [np.array(array).tobytes() for array in details.outputs.values()]


@pytest.mark.parametrize("name", SMALLER)
def test_mutant_that_changes_an_output_fails(name, tmp_path, monkeypatch):
    case, mutants = guarded_case(name, tmp_path / name)
    if not case.op:
        once = functools.cache(functools.partial(davsim.compile, case.kernel, **case.compile_keywords()))
        monkeypatch.setattr(davsim, "compile", lambda *_, **__: once())
    original, expected = run(case, 0)
    assert original.status == "passed", original.details or original.reason
    tally, escaped = Counter(), []
    for number, (kind, line) in enumerate(mutants, 1):
        outcome, outputs = run(case, number, precision=False)
        tally[kind, outcome.status] += 1
        if outcome.status == "passed":
            others = [run(case, number, **schedule)[1] for schedule in SCHEDULES]
            if kind == "initialiser" or any(other != expected for other in (outputs, *others)):
                escaped.append((number, kind, line))
    print(name, len(mutants), "mutants:", dict(tally))
    assert escaped == []
    assert tally["call", "failed"]
