"""A division by zero is an error at its own line if its result is used, and nothing if it is not."""

import numpy as np
import pytest

from support.kernels import compile_body

BODY = """\
  __ubuf__ int* ub = (__ubuf__ int*)0; set_atomic_none();
  const int quotient = 77 / divisor;
  uint64_t remainder = 77; remainder %= (uint64_t)divisor;
  y[0] = 5;
  if (use == 0 && divisor) y[0] = quotient + remainder;
  if (use == 1) y[0] = quotient;
  if (use == 2) y[remainder] = 1;
  if (use == 3) for (int i = 0; i < quotient; ++i) pipe_barrier(PIPE_ALL);
  if (use == 4) copy_gm_to_ubuf(ub, y + 16, 0, 1, remainder + 1, 0, 0);
  if (use == 5) y[0] = use % 0;
  dcci(y, SINGLE_CACHE_LINE);"""


def run(use, divisor):
    y = np.zeros(32, np.int32)
    result = compile_body(BODY, "__gm__ int* y, int use, int divisor").run(y, use, divisor)
    return y[0], result.findings


@pytest.mark.parametrize(("divisor", "expected"), [(0, 5), (1, 77), (10, 14), (-7, 66)])
def test_unused_or_sound(divisor, expected):
    assert run(0, divisor) == (expected, [])


@pytest.mark.parametrize(("use", "line"), [(1, 3), (2, 4), (3, 3), (4, 4), (5, 11)])
def test_used(use, line):
    _, [finding] = run(use, 0)
    assert (finding.severity, finding.locations[0].line) == ("error", line)
    assert "the result of a division by zero" in finding.message
