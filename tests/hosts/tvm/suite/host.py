"""TVM's host code with davsim's kernels, refusals, and flags that are written by hand."""

import re

import numpy as np
import pytest
import tvm
from schedules import LAUNCHES, TARGET, check, function, inputs_of, needless, run, source_of, tiled
from tvm import relax, s_tir, te
from tvm.script import tirx as T

import davsim


def unary(operation, length=1000, dtype="float32"):
    return function(lambda a: lambda i: operation(a[i]), (length,), (length,), dtype=dtype)


def test_one_build_serves_any_length():
    func = unary(lambda x: x * 3, te.var("n"))
    module = tvm.compile(tiled(func, [128], 3).mod, TARGET)
    for length in (1, 127, 1000):
        (x,) = inputs_of(func, n=length)
        np.testing.assert_array_equal(run(module, [x], x), x * 3)
        assert LAUNCHES[-1].findings == []


def test_two_live_modules_run_their_own_kernels():
    modules = [tvm.compile(tiled(unary(lambda x, c=c: x + c), [256]).mod, TARGET) for c in (1, 2)]
    x = np.arange(1000, dtype=np.float32)
    for constant, module in enumerate(modules, 1):
        np.testing.assert_array_equal(run(module, [x], x), x + constant)


def test_a_relax_function_of_two_kernels():
    def built(lower):
        builder = relax.BlockBuilder()
        x = relax.Var("x", relax.TensorType((1000,), "float32"))
        with builder.function("main", [x]):
            value = x
            for name, operation in (("first", te.exp), ("second", lambda item: item * item)):
                callee = builder.add_func(lower(unary(operation)).without_attr("global_symbol"), name)
                value = builder.emit(relax.call_tir(callee, [value], x.ty))
            builder.emit_func_output(value)
        return builder.get()

    (x,), before = inputs_of(unary(te.exp)), len(LAUNCHES)
    executable = tvm.compile(built(lambda func: tiled(func, [256]).mod["main"]), TARGET)
    actual = relax.VirtualMachine(executable, tvm.cpu())["main"](tvm.runtime.tensor(x)).numpy()
    np.testing.assert_allclose(actual, davsim.evaluate_tvm(built(lambda func: func), [x])[0], rtol=1e-5)
    assert [launch.findings for launch in LAUNCHES[before:]] == [[], []]


def test_two_kernels_of_one_function_share_a_global_buffer():
    a = te.placeholder((6, 50), "float32", "a")
    b = te.compute((6, 50), lambda i, j: a[i, j] * 2, "b")
    func = te.create_prim_func([a, te.compute((6, 50), lambda i, j: b[5 - i, j] + 1, "out")])
    schedule = s_tir.Schedule(func)
    for name in ("b", "out"):
        schedule.bind(schedule.get_loops(schedule.get_sblock(name))[0], "blockIdx.x")
    check(func, schedule)


def test_double_buffers_save_cycles():
    func = function(lambda a, b: lambda i: te.exp(a[i]) * 2 + b[i], (65536,), (65536,), (65536,))
    plain, double = (check(func, tiled(func, [2048], double=double)) for double in (False, True))
    assert double.cycles < 0.8 * plain.cycles
    assert needless(plain) == needless(double) == []


def test_saved_source_runs_alone(tmp_path):
    (path := tmp_path / "kernel.cpp").write_text(source_of(tiled(unary(lambda x: x * 3), [256])))
    assert "// Block a_local.UB" in path.read_text()
    x, y = np.arange(1000, dtype=np.float32), davsim.output(1000, np.float32)
    assert davsim.compile(path).run(x, y, block_dim=2).findings == []
    np.testing.assert_array_equal(y, x * 3)


def test_taking_out_any_flag_or_barrier_makes_a_race(tmp_path):
    source = source_of(tiled(unary(lambda x: te.exp(x) * 3), [128]))
    lines = source.splitlines(keepends=True)
    flags = sorted(set(re.findall(r"wait_flag(.*)", source)))
    barriers = [{number} for number, line in enumerate(lines) if "pipe_barrier" in line]
    assert (len(flags), len(barriers)) == (4, 1)
    for gone in (*({number for number, line in enumerate(lines) if flag in line} for flag in flags), *barriers):
        (path := tmp_path / f"without_{min(gone)}.cpp").write_text(
            "".join(line for number, line in enumerate(lines) if number not in gone)
        )
        result = davsim.compile(path).run(np.ones(1000, np.float32), davsim.output(1000, np.float32), block_dim=2)
        assert "race" in [finding.kind for finding in result.findings]


def test_names_stay_names():
    tensors = [te.placeholder((64,), "float32", name) for name in ("vadd", "int64_t", "PIPE_V", "NULL", 'x"\n*/')]
    func = te.create_prim_func([*tensors, te.compute((64,), lambda new: sum(x[new] for x in tensors), "a\nb\\")])
    schedule = s_tir.Schedule(func)
    (block,) = schedule.get_child_blocks(schedule.get_sblock("root"))
    schedule.bind(schedule.split(schedule.get_loops(block)[0], [2, None])[0], "blockIdx.x")
    check(func, schedule)


def test_the_other_pipeline_does_not_fall_back_to_the_cpu():
    @T.prim_func
    def main(a: T.Buffer((8,), "float32")):
        for i in range(8):
            a[i] = 1.0

    with pytest.raises(davsim.NotModelledError, match="no block binding"):
        tvm.compile(main, TARGET, tir_pipeline="tirx")


def test_a_fused_loop_whose_tiles_divide_the_rows():
    func = function(lambda a: lambda i, j: a[i, j] * 2, (9, 128), (9, 128))
    check(func, cached_under_a_fused_loop((9, 128), 64))


def test_other_targets_are_untouched():
    x, before = np.arange(1000, dtype=np.float32), len(LAUNCHES)
    np.testing.assert_array_equal(run(tvm.compile(unary(lambda x: x + 1), "llvm"), [x], x), x + 1)
    assert len(LAUNCHES) == before


def half_bound():
    schedule = tiled(unary(te.exp), [256], cached=False)
    schedule.cache_read(schedule.get_sblock("out"), 0, "global")
    return schedule


def rescoped(scope):
    schedule = tiled(unary(te.exp), [256])
    schedule.set_scope(schedule.get_sblock("a_local.UB"), 0, scope)
    return schedule


def threaded():
    schedule = tiled(unary(te.exp), [256], cached=False)
    schedule.bind(schedule.get_loops(schedule.get_sblock("out"))[-1], "threadIdx.x")
    return schedule


def cached_under_a_fused_loop(shape, tile):
    """Where a tile ends within a row, TVM's own build of this schedule gives wrong values."""
    schedule = tiled(function(lambda a: lambda *indices: a[indices] * 2, shape, shape), [tile], fuse=True)
    block = schedule.get_sblock("out")
    schedule.reverse_compute_at(schedule.cache_write(block, 0, "local.UB"), schedule.get_loops(block)[1])
    return schedule


GATHER = function(lambda a, b: lambda i: a[b[i]], (64,), (64,), ((64,), "int32"))
REFUSED = {
    "block out of main: it has no block binding": lambda: s_tir.Schedule(unary(te.exp)),
    "block a_global of main: it has no block binding": half_bound,
    "overflow UB, which holds 196,608 B.*a_local_UB 262,144 B": lambda: tiled(unary(te.exp, 1 << 18), [1 << 16]),
    "block out of main: no instruction computes sin of float32": lambda: tiled(unary(te.sin), [256]),
    "casts uint64 to float32": lambda: tiled(unary(lambda x: x.astype("float32"), dtype="uint64"), [256]),
    "size of a_local_UB in UB has no bound": lambda: tiled(unary(te.exp, te.var("n")), [None], 1),
    "reads more of out_local_UB": lambda: cached_under_a_fused_loop((64, 40), 72),
    "than an iteration of the fused loop computes": lambda: cached_under_a_fused_loop((3, 5, 64), 128),
    "has the type float64": lambda: tiled(unary(te.exp, dtype="float64"), [256]),
    "depends on the data in b": lambda: tiled(GATHER, [32], cached=False),
    "allocated in the scope shared": lambda: rescoped("shared"),
    "on different cores": lambda: rescoped("local.L1"),
    "bound to threadIdx.x": threaded,
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_their_cause(message):
    module = REFUSED[message]().mod
    with pytest.raises(davsim.NotModelledError, match=message):
        tvm.compile(module, TARGET)


def by_hand(has_flag):
    @T.prim_func(s_tir=True)
    def main(a: T.Buffer((512,), "float32"), out: T.Buffer((512,), "float32")):
        T.func_attr({"davsim.auto_sync": False})
        for core in T.thread_binding(2, thread="blockIdx.x"):
            tile = T.alloc_buffer((256,), "float32", scope="local.UB")
            for i in T.vectorized(256):
                tile[i] = a[core * 256 + i]
            if has_flag:
                T.call_extern("int32", "set_flag", "PIPE_MTE2", "PIPE_V", "EVENT_ID0")
                T.call_extern("int32", "wait_flag", "PIPE_MTE2", "PIPE_V", "EVENT_ID0")
            for i in T.vectorized(256):
                tile[i] = tile[i] * 2.0 + 1.0
            T.call_extern("int32", "pipe_barrier", "PIPE_V")
            T.call_extern("int32", "vabs", tile.access_ptr("w"), tile.access_ptr("r"), 4, 1, 1, 8, 8)
            T.call_extern("int32", "set_flag", 1, 5, 0)
            T.call_extern("int32", "wait_flag", 1, 5, 0)
            for i in T.vectorized(256):
                out[core * 256 + i] = tile[i]

    return main


def test_handwritten_flags_are_judged():
    x = np.linspace(-9, 9, 512, dtype=np.float32)
    np.testing.assert_array_equal(run(tvm.compile(by_hand(True), TARGET), [x], x), abs(x * 2 + 1))
    assert LAUNCHES[-1].findings == []
    run(tvm.compile(by_hand(False), TARGET), [x], x)
    race = LAUNCHES[-1].findings[0]
    assert (race.kind, race.severity) == ("race", "error")
    assert "copy_gm_to_ubuf" in race.locations[0].text
    run(tvm.compile(by_hand(False).with_attr("davsim.auto_sync", True), TARGET), [x], x)
    assert LAUNCHES[-1].findings == []
