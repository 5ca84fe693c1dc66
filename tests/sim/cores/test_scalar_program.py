"""The scalar program: its memory accesses, its arithmetic, and its turns among the cores."""

import numpy as np
import pytest

import davsim
from support.kernels import compile_body, compile_text, lines


def test_globals_are_per_core_and_cores_can_poll():
    source = """
int calls;
__attribute__((noinline)) __aicore__ int count() { static int again = 10; return ++calls + again++; }
extern "C" __global__ __aicore__ void k(volatile __gm__ int32_t* turn, __gm__ int32_t* y) {
  const int me = block_num - 1 - block_idx;  // The last core goes first.
  count();
  while (turn[16 * me] == 0) dcci(turn + 16 * me, SINGLE_CACHE_LINE);
  y[16 * me] = count() * 100 + turn[16 * me];
  turn[16 * me + 16] = turn[16 * me] + 1;
  dcci(turn + 16 * me + 16, SINGLE_CACHE_LINE);
}"""
    for _ in range(2):
        turn, y = np.zeros((41, 16), np.int32), np.zeros((40, 16), np.int32)
        turn[0, 0] = 1
        assert compile_text(source).run(turn, y, block_dim=40).findings == []
        np.testing.assert_array_equal(y[:, 0], 1300 + np.arange(1, 41))


def test_rereading_is_not_taken_for_a_hang():
    body = """float total = 0;
  for (int i = 0; i < 100000; ++i) total += ((volatile __gm__ float*)x)[i % 3];
  y[16 * block_idx] = total;"""
    y = np.zeros(32, np.float32)
    assert compile_body(body).run(np.ones(3, np.float32), y, block_dim=2, timing=False).findings == []
    assert y[0] == y[16] == 100000


def test_structs_in_gm_and_by_value():
    source = """
struct Inner { int16_t sizes[3]; double scale; };
struct Tiling : Inner { uint32_t n; __aicore__ uint32_t twice() const { return 2 * n; } };
struct Pair { int32_t a; float b; int64_t c; };
__global__ __aicore__ void k(__gm__ Tiling* in_gm, Tiling large, Pair small, bool flag, half h, __gm__ float* y,
                             __gm__ double* scale) {
  const Tiling copy = *in_gm;
  y[0] = copy.sizes[2] + in_gm->twice();
  y[1] = large.sizes[1] + large.n;
  y[2] = small.a + small.b + (small.c >> 38);
  y[3] = flag ? (float)h : 0;
  *scale = copy.scale;
}"""
    tiling, y = {"sizes": [1, 2, 3], "scale": 0.5, "n": 7}, davsim.output(4, "f32")
    kernel, scale = compile_text(source), davsim.output(1, "f64")
    kinds = ["pointer", "struct", "struct", "scalar", "scalar", "pointer", "pointer"]
    assert [item.kind for item in kernel.parameters] == kinds
    assert kernel.run(tiling, tiling, {"a": -1, "b": 0.25, "c": 1 << 40}, True, 1.5, y, scale).findings == []
    assert (y.tolist(), scale[0]) == ([17, 9, 3.25, 1.5], 0.5)
    with pytest.raises(davsim.ArgumentError, match=r"large: Tiling has no field 'scal'; did you mean 'scale'"):
        kernel.run(tiling, {"scal": 1}, bytes(16), True, 1, y, scale)
    with pytest.raises(davsim.ArgumentError, match="in_gm: no value for the fields sizes, scale"):
        kernel.run({"n": 1}, tiling, bytes(16), True, 1, y, scale)


def test_scalar_halves_round_at_every_step():
    body = """for (int i = 0; i < n; ++i) {
  h[i] = (half)x[i];
  fused[i] = (float)(half)((float)h[i] * (float)h[i]) + x[i];
}"""
    kernel = compile_body(body, "__gm__ float* x, __gm__ half* h, __gm__ half* fused, int n")
    rng = np.random.default_rng(0)
    x = np.concatenate(
        [rng.standard_normal(3000) * 2.0 ** rng.integers(-27, 18, 3000), [0, np.inf, 65520, 2**-25, 1e-40]]
    ).astype(np.float32)
    h, fused = davsim.output(x.size, "f16"), davsim.output(x.size, "f16")
    kernel.run(x, h, fused, x.size, check=False, timing=False)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(h, x.astype(np.float16))
        np.testing.assert_array_equal(fused, (h * h + x).astype(np.float16))


def test_restrict_does_not_drop_a_reload():
    body = """\
  __ubuf__ float* __restrict__ ub = (__ubuf__ float*)0;
  ub[0] = 1; pipe_barrier(PIPE_ALL);
  copy_gm_to_ubuf((__ubuf__ float*)0, x, 0, 1, 1, 0, 0); pipe_barrier(PIPE_ALL);
  y[0] = ub[0];"""
    y = np.zeros(1, np.float32)
    compile_body(body, "__gm__ float* __restrict__ x, __gm__ float* __restrict__ y").run(np.full(8, 5, np.float32), y)
    assert y[0] == 5


def test_findings_name_calls_that_are_not_inlined():
    source = """\
__attribute__((noinline)) __aicore__ void put(__gm__ float* y, int i) {
  y[i] = 1;
}
extern "C" __global__ __aicore__ void k(__gm__ float* y) {
  put(y, 0);
  put(y, 100);
}"""
    [finding] = compile_text(source).run(np.zeros(8, np.float32)).findings
    assert lines(finding) == {2, 6}


def test_mixed_blocks_take_turns_through_flags():
    body = """\
#ifdef __DAV_C220_CUBE__
  y[48 * block_idx] = 1; dcci(y + 48 * block_idx, SINGLE_CACHE_LINE);
  ffts_cross_core_sync(PIPE_FIX, 1 | 2 << 4);
#else
  wait_flag_dev(0);
  y[48 * block_idx + 16 * (1 + get_subblockid())] = y[48 * block_idx] + get_subblockid() + get_subblockdim();
#endif"""
    y = np.zeros((50, 3, 16), np.float32)
    kernel = compile_body(body)
    assert kernel.core == "mix"
    kernel.run(None, y, block_dim=50, check=False)
    np.testing.assert_array_equal(y[:, :, 0], np.tile([1, 3, 4], (50, 1)))
