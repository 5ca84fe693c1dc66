"""davsim's speed as ratios to numpy and SimPy in the same run, warm and on one thread.

python benchmarks/speed.py [NAME...]
"""

from measuring import EXAMPLES, HERE, in_a_new_process, seconds, show  # isort: skip

import os
import sys
import tempfile

import numpy as np
import simpy

import davsim

VALUES_ONLY = {"check": False, "timing": False}


def passing(result):
    assert result.findings == [], str(result)
    return result


def compare_modes(title, kernel, inputs, output, scalars, block_dim, theirs, unit):
    def fresh():
        return davsim.output(output.shape, output.dtype)

    for mode, options in (("values only", VALUES_ONLY), ("values and checks", {"timing": False}), ("everything", {})):
        ours = seconds(
            lambda out, on=options: passing(kernel.run(*inputs, out, *scalars, block_dim=block_dim, **on)), fresh
        )
        show(f"{title}, {mode}", ours, theirs, unit)


def add():
    x, y = np.random.default_rng(0).standard_normal((2, 1 << 24), np.float32)
    z = np.empty_like(x)
    kernel = davsim.compile(EXAMPLES / "add/add.cpp", chip="910B1")
    theirs = seconds(lambda _: np.add(x, y, out=z))
    compare_modes("fp32 add of 16M, 48 cores", kernel, (x, y), z, (x.size,), 48, theirs, "np.add")


def numpy_matmul(size, runs=5):
    a = np.random.default_rng(0).standard_normal((size, size), np.float32)
    b = a.copy()
    return seconds(lambda _: a @ b, runs=runs)


def matmul():
    a, b = np.random.default_rng(0).standard_normal((2, 1024, 1024)).astype(np.float16)
    kernel = davsim.compile(EXAMPLES / "matmul/matmul.cpp", chip="910B1")
    c = np.empty((1024, 1024), np.float32)
    compare_modes("1024^3 fp16 matmul", kernel, (a, b), c, (1024,) * 3, 24, numpy_matmul(1024), "fp32 matmul")


def simpy_timeout_seconds(count=300_000):
    def run(_):
        def tick():
            for _ in range(count):
                yield environment.timeout(1)

        environment = simpy.Environment()
        environment.process(tick())
        environment.run()

    return seconds(run, runs=3) / count


def run_small(count, **options):
    kernel, x = davsim.compile(HERE / "small_instructions.cpp"), np.ones(64, np.float32)
    return passing(kernel.run(x, davsim.output(64, np.float32), count, **options))


def small():
    records = len(run_small(1_000_000).trace)
    ours, timeout = seconds(lambda _: run_small(1_000_000), runs=2), simpy_timeout_seconds()
    print(f"1M small instructions with flags: {records / ours:,.0f} records/s, {timeout * records / ours:.2f} x SimPy")


def softmax():
    x = np.random.default_rng(0).standard_normal((4096, 1024)).astype(np.float16)
    wide = x.astype(np.float32)

    def in_numpy(_=None):
        powers = np.exp(wide - wide.max(1, keepdims=True))
        return powers / powers.sum(1, keepdims=True)

    for entry in ("by_tiles", "by_rows"):
        kernel, y = davsim.compile(HERE / "softmax.cpp", chip="910B1", entry=entry), np.empty_like(x)
        passing(kernel.run(x, y, *x.shape, block_dim=48))
        assert davsim.compare(y, in_numpy()).ok
        title = f"Ascend C softmax {entry.replace('_', ' ')}"
        compare_modes(title, kernel, (x,), y, x.shape, 48, seconds(in_numpy), "numpy's softmax")


def time_huge_matmul(size=8192):
    kernel = davsim.compile(EXAMPLES / "matmul/matmul.cpp", chip="910B1")
    arrays = [np.empty((size, size), dtype) for dtype in (np.float16, np.float16, np.float32)]
    return kernel.run(*arrays, size, size, size, block_dim=24, values=False, check=False).cycles


def huge():
    ours = seconds(lambda _: time_huge_matmul(), runs=2)
    show("8192^3 matmul, timing only", ours, numpy_matmul(4096, runs=1), "4096^3 fp32 matmul")
    peak_bytes = in_a_new_process("-c", "import speed; speed.time_huge_matmul()").peak_bytes
    print(f"  the whole process takes at most {peak_bytes / 1e6:.0f} MB")


def scaling():
    counts = (3, 100_000, 1_000_000)
    _, short, long = (seconds(lambda _, count=count: run_small(count), runs=3) for count in counts)
    # Even the idle run loads the code that long traces use.
    script = "import speed; speed.run_small(10_000); speed.run_small({})"
    idle, few, many = (in_a_new_process("-c", script.format(count)).peak_bytes for count in counts)
    recording = run_small(counts[-1]).trace._recording
    held = sum(getattr(item, "nbytes", 0) for part in (recording, recording.timing) for item in vars(part).values())
    print(f"Ten times the instructions: {long / short:.1f} x the time, {(many - idle) / (few - idle):.1f} x the memory")
    print(f"  {held / len(recording.rows):.0f} B held per record, {(many - idle) / len(recording.rows):.0f} B at peak")


def start():
    with tempfile.TemporaryDirectory() as folder:
        # Installed packages have their bytecode, whatever this shell says of writing it.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        command = ("-m", "davsim", "run", EXAMPLES / "add")

        def least(*arguments, runs=5, **more):
            return min(in_a_new_process(*arguments, environment=environment | more).seconds for _ in range(runs))

        imports = least("-c", "import numba, h5py, simpy")
        show("davsim run, cached", least(*command), imports, "imports")
        empty = {"DAVSIM_CACHE_DIR": f"{folder}/cache"}
        show("davsim run, the first time", least(*command, runs=1, **empty), imports, "imports")


def vta():
    """Tiles of 128 x 256 sums, 256 deep, one after another."""
    x, w = np.random.default_rng(0).integers(-8, 8, (2, 1024, 1024), np.int8)
    tiled = np.ascontiguousarray(w.reshape(64, 16, 64, 16).transpose(0, 2, 1, 3))
    y, uops = np.zeros((1024, 1024), np.int8), np.array([k << 11 | k << 22 for k in range(16)], np.uint32)
    lines, loops = ["LOAD mem=UOP y_size=1 x_size=16 push_prev"], "outer=128 inner=16 dst_outer=16 dst_inner=1"
    for row, column in np.ndindex(8, 4):
        lines += [f"GEMM reset uop_end=1 {loops}" + " pop_next" * (row + column > 0)]
        for depth in range(4):
            lines += [
                f"LOAD mem=INP dram={(1 << 16) + row * 8192 + depth * 16} y_size=128 x_size=16 x_stride=64 pop_next",
                f"LOAD mem=WGT dram={(2 << 12) + column * 1024 + depth * 16} y_size=16 x_size=16 x_stride=64 push_next",
                f"GEMM uop_end=16 {loops} src_outer=16 wgt_inner=16 pop_prev push_prev" + " push_next" * (depth == 3),
            ]
        lines += [
            f"STORE dram={(3 << 16) + row * 8192 + column * 16} y_size=128 x_size=16 x_stride=64 pop_prev push_prev"
        ]
    stream = davsim.assemble_vta("\n".join([*lines, "LOAD mem=INP pop_next", "FINISH pop_next"]))
    dram, theirs = {0: uops, 1 << 20: x, 2 << 20: tiled, 3 << 20: y}, numpy_matmul(1024)
    for mode, options in (("values only", VALUES_ONLY), ("everything", {})):
        ours = seconds(lambda _, on=options: passing(davsim.run_vta(stream, dram, **on)), runs=3)
        show(f"1024^3 int8 GEMM on VTA, {mode}", ours, theirs, "fp32 matmul")
    assert np.array_equal(y, (x.astype(np.float32) @ w.astype(np.float32).T).astype(np.int32).astype(np.int8))


BENCHMARKS = (add, matmul, small, softmax, huge, scaling, start, vta)

if __name__ == "__main__":
    for benchmark in BENCHMARKS:
        if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
            benchmark()
