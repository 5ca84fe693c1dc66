"""What checking costs, as ratios of CPU time in one run: `python benchmarks/checking.py`. Exits 1 if one is missed."""

from measuring import EXAMPLES, seconds  # isort: skip

import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np

import davsim
from davsim.sim.check import check

CHIP = "910B1"

# Small instructions, each with a flag pair. All cores meet every 64 turns and then read a neighbour's result.
SMALL = """
extern "C" __global__ __aicore__ void small(__gm__ float* data, int32_t turns) {
  auto in = (__ubuf__ float*)0, out = in + 64;
  const int me = get_block_idx(), cores = get_block_num();
  set_ffts_base_addr(0); set_mask_norm(); set_vector_mask(-1, -1);
  for (int turn = 0; turn < turns; ++turn) {
    const int round = turn / 64 % 2;
    copy_gm_to_ubuf(in, data + 64 * (round * cores + (me + 1) % cores), 0, 1, 8, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    vadds(out, in, 1.0f, 1, 1, 1, 8, 8);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm(data + 64 * ((1 - round) * cores + me), out, 0, 1, 8, 0, 0);
    set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0); wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
    if (turn % 64 == 63) { ffts_cross_core_sync(PIPE_MTE3, 1); wait_flag_dev(0); }
  }
}
"""


def with_and_without(name: str, block_dim: int, arguments: Callable[[], tuple[object, ...]]) -> float:
    kernel = davsim.compile(EXAMPLES / name / f"{name}.cpp", CHIP)
    given = arguments()
    result = kernel.run(*given, block_dim=block_dim, timing=False)
    assert not result.findings, result
    on, off = (
        seconds(lambda _, on=on: kernel.run(*given, block_dim=block_dim, check=on, timing=False))
        for on in (True, False)
    )
    alone = seconds(lambda _: check(result.trace._recording))
    print(
        f"{name}: {off * 1e3:.0f} ms for values, {on * 1e3:.0f} ms checked, {alone * 1e3:.1f} ms of it from the trace"
    )
    return on / off


def time_and_memory(kernel: davsim.Kernel, cores: int, turns: int) -> np.ndarray:
    data = np.zeros(128 * cores, np.float32)
    recording = kernel.run(data, turns, block_dim=cores, check=False, timing=False).trace._recording
    assert not check(recording)
    tracemalloc.start()
    check(recording)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    taken, rows = seconds(lambda _: check(recording)), len(recording.rows)
    print(f"{rows:,} rows on {cores} cores: {taken * 1e3:.0f} ms, at most {peak_bytes / rows:.0f} B a row reserved")
    return np.array([taken, peak_bytes])


def main() -> int:
    rng, n = np.random.default_rng(0), 1 << 24
    x, a = rng.random(n, np.float32), rng.random((1024, 1024), np.float32).astype(np.float16)
    add = with_and_without("add", 48, lambda: (x, x.copy(), davsim.output(n, np.float32), n))
    matmul = with_and_without("matmul", 24, lambda: (a, a.copy(), davsim.output(a.shape, np.float32), *[1024] * 3))
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "small.cpp").write_text(SMALL)
        kernel = davsim.compile(Path(folder) / "small.cpp", CHIP, core="vector")
    short, long, wide = (time_and_memory(kernel, *size) for size in ((1, 33_600), (1, 336_000), (48, 7_000)))
    ratios = {
        "add, checked / values only": (add, 3),
        "matmul, checked / values only": (matmul, 3),
        "ten times the instructions, time": (long[0] / short[0], 12),
        "ten times the instructions, memory": (long[1] / short[1], 11),
        "the same instructions on 48 cores, time": (wide[0] / long[0], 1.5),
        "the same instructions on 48 cores, memory": (wide[1] / long[1], 1.5),
    }
    for name, (ratio, most) in ratios.items():
        print(f"{name:<44}{ratio:6.2f}  (at most {most})")
    return int(any(ratio > most for ratio, most in ratios.values()))


if __name__ == "__main__":
    sys.exit(main())
