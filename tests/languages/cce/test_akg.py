"""Real compiler output gives its expected values, with no false alarm."""

import numpy as np
import pytest

from support.kernels import AKG_WHOLE_BLOCK_STORES, akg_names, run_akg


@pytest.mark.parametrize("name", akg_names())
def test_akg_kernel(name):
    result, arguments, launch, expected = run_akg(name, timing=False)
    assert result.trace._recording.launches[0].complete
    matches = [
        np.allclose(arguments[index].ravel().astype(float), wanted.ravel().astype(float), rtol=limit, atol=limit)
        for (index, wanted), limit in zip(expected.items(), launch["tolerances"], strict=False)
    ]
    assert all(matches) == (launch["functional_check"] == "match" or not expected)
    assert {found.kind for found in result.findings} <= {"out-of-bounds"}  # The warnings are reads of a last block.
    # The transpose stores each element of its result as a whole 32 B block, so its last 15 stores run past the
    # end of the array. Its last store restores the bytes that it finds there, but the 14 before it do not.
    if launch["bytes_written_past_end"] or name in AKG_WHOLE_BLOCK_STORES:
        assert any("writes" in found.message and "past the end" in found.message for found in result.findings)
        assert not result.ok
    else:
        assert result.ok, str(result)
