"""Variables that were never set are reported where they matter, by name, and only there.

Each kernel is right when `ok` is 1. The line that declares the culprit ends in `// declares`.
"""

import operator
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import davsim
from support.kernels import compile_text, lines

PLAIN = """\
#define KERNEL(name) extern "C" __global__ __aicore__ void name(__gm__ int* y, int ok, int one)
#define APART __attribute__((noinline)) __aicore__
#define UB ((__ubuf__ int*)0)
#define START set_mask_norm(); set_vector_mask(-1, -1)
#define OUT pipe_barrier(PIPE_ALL); copy_ubuf_to_gm(y, UB, 0, 1, 1, 0, 0)
struct Pair { int a, b; __aicore__ Pair() {} };
struct Floats { float a, b, c; };
struct Large { char tag; long size; int unused; Pair pairs[3]; };
struct Padded { char tag; int size; short flag : 3; };
struct Flags { unsigned low : 3, high : 5; };
APART int second(Pair pair) { return pair.b; }
APART long size_of(Large large) { return large.size; }
APART Floats floats(int ok) {
  Floats made;  // declares returned
  made.a = 1; if (ok) made.c = 2;
  return made;
}
struct Owner { int size; __aicore__ Owner() {} __aicore__ Owner(const Owner& other) : size(other.size) {} };
APART Owner own(int ok) {
  Owner made;  // declares owner
  if (ok) made.size = 1;
  return made;
}
APART void set_if(int* target, int ok) { if (ok) *target = 1; }
APART int twice(int value) { return 2 * value; }
APART int fetch(__ubuf__ int* from) { return *from; }
static int kept;
APART int recall() { return kept; }

KERNEL(accumulator) {
  float sum;  // declares
  if (ok) sum = 0;
  for (int i = 0; i <= one; ++i) sum += i;
  y[0] = sum;
}
KERNEL(branch) {
  bool wanted;  // declares
  if (ok) wanted = true;
  if (wanted) pipe_barrier(PIPE_V);
}
KERNEL(address) {
  int at;  // declares
  set_if(&at, ok);
  y[at] = 1;
}
KERNEL(loop_body) {
  for (int i = 0; i <= one; ++i) {
    int fresh;  // declares
    if (i == 0 || ok) fresh = i;
    y[i] = fresh;
  }
}
KERNEL(array) {
  int bins[8];  // declares
  for (int i = 0; i < one + ok; ++i) bins[i] = 0;
  y[0] = bins[one];
}
KERNEL(varying_array) {
  int bins[one + 1];  // declares
  for (int i = 0; i < one + ok; ++i) bins[i] = 0;
  y[0] = bins[one];
}
KERNEL(member) {
  Pair pair;  // declares
  pair.a = one; if (ok) pair.b = 1;
  y[0] = second(pair);
}
KERNEL(by_value) {
  Large large;  // declares
  large.tag = 1; if (ok) large.size = 1;
  y[0] = size_of(large);
}
KERNEL(copied) {
  Large large, copy;  // declares
  large.pairs[one].a = 1; if (ok) large.pairs[one].b = 1;
  __builtin_memcpy(&copy, &large, sizeof copy * one);
  y[0] = copy.pairs[one].a + copy.pairs[one].b;
}
KERNEL(returned) {
  Floats made = floats(ok);
  y[0] = made.a + made.c;
}
KERNEL(bit_field) {
  Flags flags;  // declares
  flags.low = one; if (ok) flags.high = 1;
  y[0] = flags.low;
  y[1] = flags.high;
}
KERNEL(through_a_global) {
  int value;  // declares
  if (ok) value = one;
  kept = twice(value);
  y[0] = recall();
}
KERNEL(through_ub) {
  int value;  // declares
  if (ok) value = one;
  UB[0] = value;
  pipe_barrier(PIPE_ALL);
  if (fetch(UB)) pipe_barrier(PIPE_V);
}
KERNEL(padding) {
  Padded padded;  // declares
  padded.tag = 1; padded.flag = 1; if (ok) padded.size = 1;
  __builtin_memcpy(y, &padded, sizeof padded);
}
KERNEL(scalar_operand) {
  int value;  // declares
  if (ok) value = one;
  START; vector_dup(UB, value, 1, 1, 1, 8, 8); OUT;
}
KERNEL(queued) {
  int value;  // declares
  if (ok) value = one;
  START; wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); vector_dup(UB, value, 1, 1, 1, 8, 8);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); OUT;
}
KERNEL(stride) {
  int step;  // declares
  START; vector_dup(UB, 1, 2 - ok, 1, 1, step, 8); OUT;
}
KERNEL(packed_gap) {
  uint16_t gap;  // declares
  copy_gm_to_ubuf(UB, y, uint64_t(2 - ok) << 4 | 1 << 16 | uint64_t(gap) << 48);
}
KERNEL(owner) { y[0] = own(ok).size; }
KERNEL(guarded) {
  int extra, best;
  if (ok) extra = one;
  if ((ok == 1 || ok == 3 || ok == 77) && extra > 0) pipe_barrier(PIPE_V);
  for (int i = 0; i <= one; ++i) if (i == 0 || y[i] > best) best = y[i];
  y[0] = best;
}
KERNEL(unused) {
  Large large; int idle; large.size = one;
  UB[8] = twice(idle);
  y[0] = size_of(large) + (one - 1) * idle + (idle & (one - 1));
}
KERNEL(ub_through_the_stack) {
  int copies[2];
  UB[64] = 0; if (ok) UB[65] = 0;
  for (int i = 0; i <= one; ++i) copies[i] = fetch(UB + 64 + i);
  y[0] = twice(copies[one]);
}

extern "C" __global__ __aicore__ void bits(int operation, int8_t a, int8_t b,
                                           int8_t a_unset, int8_t b_unset, int8_t tested) {
  int8_t first, second;
  a = (a & ~a_unset) | (first & a_unset), b = (b & ~b_unset) | (second & b_unset);
  volatile int8_t p = a, q = b;
  const int results[] = {p & q, p | q, p ^ q, p + q, p - q, p == q, p < q, uint8_t(p) >= uint8_t(q), p >> 2};
  if (results[operation] >> tested & 1) pipe_barrier(PIPE_V);
}
"""
FAULTS = {
    "accumulator": "come from the uninitialised sum,",
    "branch": "the uninitialised wanted decides a branch",
    "address": "the uninitialised at decides an address",
    "loop_body": "the uninitialised fresh, the first at offset 4",
    "array": "the uninitialised bins[],",
    "varying_array": "the uninitialised bins[],",
    "member": "the uninitialised pair.b,",
    "by_value": "the uninitialised large.size,",
    "copied": "the uninitialised large.pairs[].b,",
    "returned": "an uninitialised member of made,",
    "owner": "the uninitialised made.size,",
    "bit_field": "flags.high, the first at offset 4",
    "through_a_global": "the uninitialised value,",
    "through_ub": "the uninitialised value decides a branch",
    "padding": "4 of the 64 bytes of y come from the uninitialised padded.size, the first at offset 4",
    "scalar_operand": "32 of the 64 bytes of y come from the uninitialised value,",
    "queued": "32 of the 64 bytes of y come from the uninitialised value,",
    "stride": "the uninitialised step decides the operand dst_repeat of vector_dup",
    "packed_gap": "the uninitialised gap decides the operand dst_gap of copy_gm_to_ubuf",
}


def run(name, ok, source=PLAIN, **options):
    result = compile_text(source, entry=name).run(np.zeros(16, np.int32), ok, 1, **options)
    return [finding for finding in result.findings if finding.kind == "uninitialized"]


def declaration(name, source=PLAIN):
    found = re.search(rf"// declares {name}$", source, re.MULTILINE)
    end = found.end() if found else source.index("// declares", source.index(f"KERNEL({name})"))
    return source.count("\n", 0, end) + 1


@pytest.mark.parametrize("name", FAULTS)
def test_an_unset_variable_is_named_and_its_twin_passes(name):
    [finding] = run(name, 0)
    assert finding.severity == "error"
    assert FAULTS[name] in finding.message
    assert declaration(name) in lines(finding)
    assert run(name, 1) == []


@pytest.mark.parametrize("name", ["unused", "guarded"])
def test_what_changes_nothing_is_quiet(name):
    assert run(name, 0) == []


def test_unwritten_bytes_are_followed_through_calls_and_arrays():
    [finding] = run("ub_through_the_stack", 0)
    assert "UB[0x0104:0x0108]" in finding.locations[0].note
    assert run("ub_through_the_stack", 1) == []


def test_unset_variables_are_zero_and_need_the_checks():
    y = np.full(16, 7, np.int32)
    assert compile_text(PLAIN, entry="accumulator").run(y, 0, 1, check=False).findings == []
    assert y[0] == 1
    assert run("branch", 0, check=False, values=False) == []
    assert [finding.severity for finding in run("branch", 0, values=False)] == ["error"]


OPERATIONS = (
    *(operator.and_, operator.or_, operator.xor, operator.add, operator.sub, operator.eq, operator.lt),
    lambda p, q: p.view(np.uint8) >= q.view(np.uint8),
    lambda p, _: p >> 2,
)
BYTES = st.integers(-128, 127)
FEW_BITS = st.builds(operator.and_, BYTES, BYTES)


@given(st.integers(0, len(OPERATIONS) - 1), BYTES, BYTES, FEW_BITS, FEW_BITS, st.just(0) | st.integers(0, 7))
def test_a_bit_is_unset_exactly_if_it_could_go_either_way(operation, a, b, a_unset, b_unset, tested):
    anything = np.arange(-128, 128, dtype=np.int8)
    p, q = (a & ~a_unset | anything & a_unset)[:, None], (b & ~b_unset | anything & b_unset)[None, :]
    outcomes = np.unique(OPERATIONS[operation](p, q).astype(np.int8) >> tested & 1)
    result = compile_text(PLAIN, entry="bits").run(operation, a, b, a_unset, b_unset, tested, timing=False)
    assert result.ok == (len(outcomes) == 1)


ASCEND_C = """\
#include "kernel_operator.h"
using namespace AscendC;
#define KERNEL(name) extern "C" __global__ __aicore__ void name(GM_ADDR y, int ok, int one)
class Filler {
public:
  __aicore__ inline Filler() {}
  __aicore__ inline void Init(GM_ADDR y, int ok) {
    to.SetGlobalBuffer((__gm__ int*)y);
    pipe.InitBuffer(queue, 1, 64);
    if (ok) count = 16;
  }
  __aicore__ inline void Process() {
    LocalTensor<int> tile = queue.AllocTensor<int>();
    Duplicate(tile, 1, 16);
    queue.EnQue(tile), tile = queue.DeQue<int>();
    DataCopy(to, tile, count);
    queue.FreeTensor(tile);
  }
private:
  TPipe pipe;
  TQue<TPosition::VECOUT, 1> queue, spare;
  GlobalTensor<int> to;
  uint32_t unused;
  uint32_t count;  // the member
};
KERNEL(operator_class) {
  Filler op;  // declares
  op.Init(y, ok);
  op.Process();
}
"""


def test_a_member_of_an_operator_class():
    [finding] = run("operator_class", 0, ASCEND_C)
    assert finding.message.startswith("the uninitialised op.count decides") and "DataCopy" in finding.message
    member = ASCEND_C.count("\n", 0, ASCEND_C.index("// the member")) + 1
    assert {declaration("operator_class", ASCEND_C), member} <= lines(finding)
    assert run("operator_class", 1, ASCEND_C) == []


STATUS = """\
extern "C" __global__ __aicore__ void tested(__gm__ int* y, int asks) { if (asks) y[0] = get_status() & 8; }
extern "C" __global__ __aicore__ void noted(__gm__ int* y, int asks) {
  y[0] = 1;
  if ((get_status() & 0x5B8) > 0) *(uint64_t*)0x40000 = 1;
}
"""


def test_the_status_register_is_refused_where_its_value_matters():
    y = np.zeros(1, np.int32)
    with pytest.raises(davsim.NotModelledError, match=r":1: .*get_status"):
        compile_text(STATUS, entry="tested").run(y, 1)
    assert compile_text(STATUS, entry="tested").run(y, 0).ok
    assert compile_text(STATUS, entry="noted").run(y, 1).ok
