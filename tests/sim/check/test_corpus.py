"""The hazard corpus and real compiler output."""

import pytest

from davsim.sim.check import check
from davsim.traces import hdf5
from support.kernels import AKG_WHOLE_BLOCK_STORES, akg_names, hazard_cases, lines, run_akg, run_hazard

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
def test_fixed_or_legal_kernel_has_no_finding(case):
    assert run_hazard(case, fixed=True, timing=False)[0].findings == []


@pytest.mark.parametrize("name", akg_names())
def test_akg_kernel_has_no_false_alarm(name):
    result, _, launch, _ = run_akg(name, timing=False)
    # The transpose stores each element of its result as a whole 32 B block, so its last 15 stores run past the
    # end of the array. Its last store restores the bytes that it finds there, but the 14 before it do not.
    expected = {"out-of-bounds"} if launch["bytes_written_past_end"] or name in AKG_WHOLE_BLOCK_STORES else set()
    assert {found.kind for found in result.findings if found.severity == "error"} == expected, str(result)
    assert {found.kind for found in result.findings} <= {"out-of-bounds"}  # The warnings are reads of a last block.
