"""The kernels in `hazards/`. Each has one fault, at the lines marked `// <-`, and none when built with `-DFIXED`.

The `legal_` ones only look faulty. The expectations in `cases.json` are model-labelled, from manuals and bug reports.
"""

import numpy as np
import pytest

from davsim.sim.check import check
from davsim.traces.stored import hdf5
from support.kernels import hazard_cases, lines, run_hazard

MAY_WARN = ("oob_empty_fill_at_end_of_ub", "state_mask_never_set")


@pytest.mark.parametrize("case", [case for case in hazard_cases() if case["expect"]], ids=lambda case: case["name"])
def test_fault_is_found_at_its_lines(case, tmp_path):
    result, _, _ = run_hazard(case, fixed=False, timing=False)
    assert [found.kind for found in result.findings] == [case["expect"]], str(result)
    (found,) = result.findings
    assert found.severity == "error" or case["name"] in MAY_WARN
    assert lines(found) >= set(case["lines"])
    if found.kind == "race" and case["core"] != "mix" and case["block_dim"] == 1:
        assert found.fix
    result.trace.save(tmp_path / "trace.h5")
    assert check(hdf5.load(tmp_path / "trace.h5")) == result.findings


@pytest.mark.parametrize("case", hazard_cases(), ids=lambda case: case["name"])
def test_fixed_or_legal_kernel_is_right_and_has_no_finding(case):
    result, arguments, expected = run_hazard(case, fixed=True, timing=False)
    assert result.findings == []
    for name, wanted in expected.items():
        np.testing.assert_array_equal(arguments[name], wanted)
