"""The compiler's synchronisation: what it orders, what it does not, and what it costs."""

import numpy as np
import pytest

import davsim
from davsim.isa.model.records import AUTOMATIC
from support.ascendc import Snippets

snippets = Snippets(
    "auto_sync",
    """
extern "C" __global__ __aicore__ void sync(int which, GM_ADDR x, GM_ADDR z) {
    GlobalTensor<float> xGm, zGm;
    xGm.SetGlobalBuffer((__gm__ float*)x), zGm.SetGlobalBuffer((__gm__ float*)z);
    LocalMemAllocator<> ub;
    const auto a = ub.Alloc<float, 2048>(), b = ub.Alloc<float, 2048>();
    DataCopy(a, xGm, 2048);
    DataCopy(b, xGm, 2048);
    PipeBarrier<PIPE_ALL>();
    CASES
    PipeBarrier<PIPE_ALL>();
}
""",
)


def run(kernel, which, **options):
    return kernel.run(which, np.ones(2048, "f4"), np.zeros(2048, "f4"), **options)


def inserted(result):
    recording = result.trace._recording
    rows = recording.rows[recording.rows["marks"] & AUTOMATIC != 0]
    return [(recording.ops[row["op"]].name, recording.machine.pipes[row["pipe"]]) for row in rows]


def flag(source, target):
    return [("set_flag", source), ("wait_flag", target)]


@pytest.fixture(scope="module")
def unsynchronised():
    return davsim.compile(snippets.path, auto_sync=False)


def case(code, *expected):
    return pytest.param(snippets.add(code), *expected, id=code)


@pytest.mark.parametrize(
    ("which", "expected"),
    [
        case("Abs(a, a, 64); Exp(b, a, 64);", [("pipe_barrier", "V")]),
        case("Abs(b, a, 64); Exp(a, a, 64);", [("pipe_barrier", "V")]),
        case("Abs(a, a, 64); zGm.SetValue(0, a.GetValue(3));", flag("V", "S")),
        case(
            "uint16_t sizes[] = {8, 8, 0, 0}; Abs(a, a, 64); MrgSort(b, {a, a[16], a, a}, {sizes, false, 3, 1});",
            [("pipe_barrier", "V")],
        ),
        case("Abs(a, a, 64); zGm(0) = a(3);", flag("V", "S")),
        case("a.SetValue(3, 2.f); Abs(b, a, 64);", flag("S", "V")),
        case("a(3) = 2; DataCopy(zGm, a, 64);", flag("S", "MTE3")),
        case("DataCopy(zGm, a, 64); a.SetValue(3, 2.f);", flag("MTE3", "S")),
        case("DataCopy(a, xGm, 64); zGm.SetValue(0, a.GetValue(3));", flag("MTE2", "S")),
        case("a.SetValue(3, 2.f); DataCopy(a, xGm, 64);", flag("S", "MTE2")),
    ],
)
def test_it_adds_the_documented_ordering(unsynchronised, which, expected):
    result = run(snippets.kernel, which, timing=False)
    assert inserted(result) == expected
    assert not result.findings
    assert "race" in [found.kind for found in run(unsynchronised, which, timing=False).findings]


@pytest.mark.parametrize(
    "which",
    [
        case("DataCopy(a, xGm, 64); Abs(b, a, 64);"),
        case("Abs(a, a, 64); DataCopy(zGm, a, 64);"),
        case("DataCopy(a, xGm, 64); DataCopy(a, xGm[64], 64);"),
        case("DataCopy(zGm, a, 64); DataCopy(zGm, b, 64);"),
        case("Abs(a, a, 64); vabs((float*)b.GetPhyAddr(), (float*)a.GetPhyAddr(), 1, 1, 1, 8, 8);"),
        case("Abs(a, a, 64); zGm.SetValue(0, *(__ubuf__ float*)a.GetPhyAddr());"),
        case("[&]() __attribute__((noinline)) { Abs(a, a, 64); Abs(b, a, 64); }();"),
    ],
)
def test_other_pipes_and_raw_pointers_and_functions_that_are_not_inlined_still_race(which):
    result = run(snippets.kernel, which, timing=False)
    assert not inserted(result)
    assert [found.kind for found in result.findings] == ["race"]


@pytest.mark.parametrize(
    "which",
    [
        case("Abs(a, a, 64); Exp(b, b, 64);"),
        case("Abs(a, a, 64); PipeBarrier<PIPE_V>(); Exp(b, a, 64);"),
        case("Abs(a, a, 64); SetFlag<HardEvent::V_S>(0); WaitFlag<HardEvent::V_S>(0); a.SetValue(0, 1.f);"),
        case("a.SetValue(0, 1.f); PipeBarrier<PIPE_ALL>(); Abs(a, a, 64);"),
    ],
)
def test_it_adds_nothing_that_is_not_needed(which):
    result = run(snippets.kernel, which, timing=False)
    assert not inserted(result)
    assert not result.findings


PING_PONG = snippets.add("for (int i = 0; i < 8; i++) Adds(a, a, a.GetValue(i), 2048);")


def test_its_waits_cost_cycles(unsynchronised):
    assert run(snippets.kernel, PING_PONG).cycles > run(unsynchronised, PING_PONG).cycles
