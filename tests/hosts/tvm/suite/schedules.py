"""Schedules functions in the usual way, and holds their runs against TVM's own build for the CPU."""

import numpy as np
import tvm
from tvm import s_tir, te

import davsim
from davsim.isa.numerics.dtypes import numpy_dtype
from davsim.sim.advice import analyse

LAUNCHES = davsim.use_npu()
TARGET = "davsim/910B3"


def function(compute, shape, *inputs, dtype="float32"):
    """`out[...] = compute(*tensors)(...)`. Each input is a shape, or a shape and a type."""
    typed = [item if isinstance(item[-1], str) else (item, dtype) for item in inputs]
    tensors = [te.placeholder(*item, name) for item, name in zip(typed, "abcdefghijkl", strict=False)]
    return te.create_prim_func([*tensors, te.compute(shape, compute(*tensors), "out")])


def reducing(reducer, length, term):
    """For `function`: reduces `term(*tensors, *indices, k)` over k."""
    k = te.reduce_axis((0, length), "k")
    return lambda *tensors: lambda *indices: reducer(term(*tensors, *indices, k), axis=k)


def tiled(func, tiles, blocks=2, *, fuse=False, double=False, cached=True):
    """Splits each loop by its tile, or leaves it whole for None. The first loop of tiles is shared among the blocks."""
    schedule = s_tir.Schedule(func)
    block = schedule.get_sblock("out")
    loops, kinds = schedule.get_loops(block), [var.iter_type for var in schedule.get(block).iter_vars]
    if fuse:
        loops, kinds = [schedule.fuse(*loops)], [0]
    pairs = [schedule.split(loop, [None, tile] if tile else [1, None]) for loop, tile in zip(loops, tiles, strict=True)]
    schedule.reorder(*(outer for outer, _ in pairs), *(inner for _, inner in pairs))
    steps = [outer for outer, _ in pairs]
    core, steps[0] = schedule.split(steps[0], [blocks, None])
    schedule.bind(core, "blockIdx.x")
    if cached:
        written = schedule.get(block).writes[0].source
        for operand, region in enumerate(schedule.get(block).reads):
            if not region.source.same_as(written):
                load = schedule.cache_read(block, operand, "local.UB")
                schedule.compute_at(load, steps[-1])
    if cached and not fuse:
        schedule.reverse_compute_at(schedule.cache_write(block, 0, "local.UB"), steps[kinds.count(0) - 1])
    if double:
        schedule.annotate(steps[-1], "software_pipeline_stage", [0, 1])
    return schedule


def inputs_of(func, **sizes):
    random, arrays = np.random.default_rng(0), []
    for buffer in list(func.params)[:-1]:
        shape = [sizes.get(getattr(side, "name", None)) or int(side) for side in buffer.shape]
        dtype = str(buffer.dtype)
        values = (
            random.integers(0 if "uint" in dtype else -20, 20, shape) if "int" in dtype else random.normal(size=shape)
        )
        values = values > 0 if dtype == "bool" else values
        arrays.append(values.astype(numpy_dtype(dtype)))
    return arrays


def run(module, arrays, expected):
    """Returns the output, which starts with a value that shows where nothing was stored."""
    tensors = [tvm.runtime.tensor(array) for array in (*arrays, np.full_like(expected, 77))]
    module(*tensors)
    return tensors[-1].numpy()


def check(func, schedule, tolerance=1e-5, **sizes):
    """The values are those of the CPU, with no finding. Returns the last launch."""
    arrays, before = inputs_of(func, **sizes), len(LAUNCHES)
    (expected,) = davsim.evaluate_tvm(func, arrays)
    actual = run(tvm.compile(schedule.mod, TARGET), arrays, expected)
    assert len(LAUNCHES) > before
    assert [str(finding) for launch in LAUNCHES[before:] for finding in launch.findings] == []
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol=tolerance, atol=tolerance)
    return LAUNCHES[-1]


def needless(launch):
    """The flags and barriers that davsim's advice would remove or narrow."""
    advice = analyse(launch.trace._recording).advice
    return [item.locations for item in advice if item.kind.startswith(("needless", "barrier"))]


def source_of(schedule):
    return davsim.tvm_sources(schedule.mod)["main_kernel"]
