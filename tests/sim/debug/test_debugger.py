"""Whatever the moves and the expressions, the debugger shows what numpy says, or gives a clear error."""

from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import davsim
from davsim.sim.debug.debugger import Debugger
from davsim.sim.debug.expressions import Expression
from davsim.sim.debug.tensors import as_text
from support import EXAMPLES

X = np.arange(320, dtype=np.float32).reshape(5, 64)
MOVES = ("resume", "resume_backwards", "step", "step_over", "step_out", "step_instruction", "step_back", "restart")


@pytest.fixture(scope="module")
def debugger():
    kernel, z = davsim.compile(EXAMPLES / "ascendc_add/add.cpp"), davsim.output(X.shape, X.dtype)
    result = kernel.run(X, X + 1, z, {"length": X.size, "tileLength": 64}, block_dim=2, timing=False)
    with closing(Debugger(result)) as opened:
        opened.break_at(opened.line_named("42"))
        yield opened


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from((*MOVES, "resume", "resume")), max_size=12))
def test_any_moves_lead_to_the_same_state(debugger, moves):
    debugger.restart()
    for move in moves:
        getattr(debugger, move)()
    if debugger.resume()[0].reason == "end":
        assert (Expression("z").value(debugger.moment) == 2 * X + 1).all()
        return
    tile = int(Expression("start / sizes.tileLength").value(debugger.moment))
    assert tile % 2 == debugger.moment.block
    assert Expression("zLocal").value(debugger.moment).tolist() == (2 * X + 1)[tile].tolist()
    stored = [other for other in range(5) if (other % 2, other) < (tile % 2, tile)]
    assert np.flatnonzero(~Expression("z[:, 0]").value(debugger.moment).mask).tolist() == stored


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(-5, 4), st.integers(-64, 64), st.integers(-64, 64), st.sampled_from([1, 3, -2]))
def test_indices_are_numpys(debugger, row, start, stop, step):
    value = Expression(f"x[{row}, {start}:{stop}:{step}]").value(debugger.moment)
    assert value.tolist() == X[row, start:stop:step].tolist()


ATOMS = st.sampled_from(
    ["x", "z", "zLocal", "UB", "block", "count", "0", "-1", "63", "1e99", "9" * 30, "''", "é", "()"]
)
FORMS = ["{}[{}]", "{}[{}:]", "x[{},{}]", "{}/{}", "{}%{}", "{}<<{}", "{}&&!{}", "({}=={})", "{}<{}<1", "-{}+{}"]
FORMS += [f"{name}({{}})" for name in ("max", "mean", "argmax", "isnan", "unwritten", "abs", "all", "bf16", "i64")]
TEXTS = st.recursive(ATOMS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=4)


@settings(max_examples=400, deadline=None, derandomize=True)
@given(TEXTS)
def test_an_expression_has_a_value_or_a_clear_error(debugger, text):
    if debugger.moment.chain[-1].line != 42:
        debugger.restart()
        debugger.resume()
    with suppress(davsim.ArgumentError):
        assert as_text(Expression(text).value(debugger.moment), 8)
