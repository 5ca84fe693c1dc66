"""davsim's speed as ratios to numpy and SimPy in the same run, warm and on one thread.

python benchmarks/speed.py [NAME...]
"""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import sys
import time
from pathlib import Path

import numpy as np
import simpy

import davsim

HERE = Path(__file__).parent
EXAMPLES = HERE.parent / "examples"
VALUES_ONLY = {"check": False, "timing": False}


def seconds(work, prepare=lambda: None, runs=5):
    """The least CPU time of several runs, after one to warm up."""
    times = []
    for _ in range(runs + 1):
        prepared = prepare()
        start = time.process_time()
        work(prepared)
        times.append(time.process_time() - start)
    return min(times[1:])


def show(what, ours, theirs, unit):
    print(f"{what:<52} {ours * 1e3:9.1f} ms  {ours / theirs:6.2f} x {unit} ({theirs * 1e3:.1f} ms)", flush=True)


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


BENCHMARKS = (add, matmul, small)

if __name__ == "__main__":
    for benchmark in BENCHMARKS:
        if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
            benchmark()
