"""Schedules of Apache TVM, built for davsim: a map with and without double buffers, and a product on the cube.

Run it with `python schedules.py`, or with `davsim exec schedules.py` for a verdict.
"""

import numpy as np
import tvm
from tvm import s_tir, te

import davsim

launches = davsim.use_npu("910B3")
random = np.random.default_rng(0)


def run(schedule, *arrays):
    """Returns the last array as the kernel left it."""
    tensors = [tvm.runtime.tensor(array) for array in arrays]
    tvm.compile(schedule.mod, "davsim/910B3")(*tensors)
    assert launches[-1].ok
    return tensors[-1].numpy()


def scaled_exp(length, double_buffer):
    a, b = te.placeholder((length,), "float32", "a"), te.placeholder((length,), "float32", "b")
    c = te.compute((length,), lambda i: te.exp(a[i]) * 2 + b[i], "c")
    schedule = s_tir.Schedule(te.create_prim_func([a, b, c]))
    block = schedule.get_sblock("c")
    core, step, _ = schedule.split(schedule.get_loops(block)[0], [4, None, 2048])
    schedule.bind(core, "blockIdx.x")
    for operand in range(2):
        schedule.compute_at(schedule.cache_read(block, operand, "local.UB"), step)
    schedule.reverse_compute_at(schedule.cache_write(block, 0, "local.UB"), step)
    if double_buffer:
        schedule.annotate(step, "software_pipeline_stage", [0, 0, 1, 1])
    return schedule


def matmul(m, n, k):
    a, b = te.placeholder((m, k), "float16", "a"), te.placeholder((k, n), "float16", "b")
    r = te.reduce_axis((0, k), "r")
    c = te.compute((m, n), lambda i, j: te.sum(a[i, r].astype("float32") * b[r, j].astype("float32"), r), "c")
    schedule = s_tir.Schedule(te.create_prim_func([a, b, c]))
    block = schedule.get_sblock("c")
    (i0, i1), (j0, j1), (k0, k1) = (schedule.split(loop, [None, 64]) for loop in schedule.get_loops(block))
    schedule.reorder(i0, j0, k0, i1, j1, k1)
    core = schedule.fuse(i0, j0)
    schedule.bind(core, "blockIdx.x")
    for operand, scope in enumerate(("local.L0A", "local.L0B")):
        schedule.compute_at(schedule.cache_read(block, operand, scope), k0)
    schedule.reverse_compute_at(schedule.cache_write(block, 0, "local.L0C"), core)
    return schedule


x, y = random.standard_normal((2, 100_000), np.float32)
for double_buffer in (False, True):
    z = run(scaled_exp(x.size, double_buffer), x, y, np.zeros_like(x))
    np.testing.assert_allclose(z, np.exp(x) * 2 + y, rtol=1e-5, atol=1e-5)
    print(f"map, {'double' if double_buffer else 'single'} buffers: {launches[-1].cycles:,} cycles")

p, q = (random.standard_normal(shape).astype(np.float16) for shape in ((100, 200), (200, 120)))
product = run(matmul(100, 120, 200), p, q, np.zeros((100, 120), np.float32))
np.testing.assert_allclose(product, p.astype(np.float32) @ q.astype(np.float32), rtol=1e-4, atol=1e-3)
print(f"matmul: {launches[-1].cycles:,} cycles")

print(davsim.tvm_sources(scaled_exp(x.size, double_buffer=True).mod)["main_kernel"])
