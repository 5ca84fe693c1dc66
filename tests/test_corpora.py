"""Real compiler output, and the hazard corpus's correct kernels, give their expected values."""

import numpy as np
import pytest

from support.kernels import AKG_WHOLE_BLOCK_STORES, akg_names, hazard_cases, run_akg, run_hazard


@pytest.mark.parametrize("name", akg_names())
def test_akg_kernel(name):
    result, arguments, launch, expected = run_akg(name, check=False, timing=False)
    assert result.trace._recording.launches[0].complete
    matches = [
        np.allclose(arguments[index].ravel().astype(float), wanted.ravel().astype(float), rtol=limit, atol=limit)
        for (index, wanted), limit in zip(expected.items(), launch["tolerances"], strict=False)
    ]
    assert all(matches) == (launch["functional_check"] == "match" or not expected)
    overruns = [
        finding.message
        for finding in result.findings
        if "writes" in finding.message and "past the end" in finding.message
    ]
    if launch["bytes_written_past_end"] or name in AKG_WHOLE_BLOCK_STORES:
        assert overruns
        assert not result.ok
    else:
        assert result.ok, str(result)


@pytest.mark.parametrize("case", hazard_cases(), ids=lambda case: case["name"])
def test_fixed_or_legal_kernel(case):
    result, arguments, expected = run_hazard(case, fixed=True, check=False, timing=False)
    assert result.findings == []
    for name, wanted in expected.items():
        np.testing.assert_array_equal(arguments[name], wanted)
