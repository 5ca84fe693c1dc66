"""Matrix products, through the cube's scopes and through the ready-made intrinsics."""

import pytest
import tvm
from schedules import TARGET, check, needless
from tvm import s_tir, te

import davsim


def product(m, n, k, dtype="float16", transposed="", epilogue=None, bias=None):
    total = "int32" if dtype == "int8" else "float32"
    a = te.placeholder((k, m) if "a" in transposed else (m, k), dtype, "a")
    b = te.placeholder((n, k) if "b" in transposed else (k, n), dtype, "b")
    r = te.reduce_axis((0, k), "k")

    def element(i, j):
        left, right = a[r, i] if "a" in transposed else a[i, r], b[j, r] if "b" in transposed else b[r, j]
        return te.sum(left.astype(total) * right.astype(total), axis=r)

    c = te.compute((m, n), element, "c")
    if bias:
        row = te.placeholder((n,), bias, "bias")
        d = te.compute((m, n), lambda i, j: te.max(c[i, j] + row[j].astype(total), 0), "d")
        return te.create_prim_func([a, b, row, d])
    return te.create_prim_func([a, b, te.compute((m, n), lambda i, j: epilogue(c[i, j]), "d") if epilogue else c])


def blocked(func, tile, depths=(2, 32)):
    """Returns the schedule, its block, and its loops: the blocks, two steps along k, and the tile's first."""
    schedule = s_tir.Schedule(func)
    block = schedule.get_sblock("c")
    i, j, k = schedule.get_loops(block)
    (i0, i1), (j0, j1) = schedule.split(i, [None, tile[0]]), schedule.split(j, [None, tile[1]])
    k0, k1, k2 = schedule.split(k, [None, *depths])
    schedule.reorder(i0, j0, k0, k1, i1, j1, k2)
    schedule.bind(core := schedule.fuse(i0, j0), "blockIdx.x")
    return schedule, block, (core, k0, k1, i1)


def staged(func, tile=(32, 64), double=False):
    schedule, block, (core, k0, k1, first) = blocked(func, tile)
    for operand, scope in enumerate(("local.L0A", "local.L0B")):
        far = schedule.cache_read(block, operand, "local.L1")
        near = schedule.cache_read(block, operand, scope)
        schedule.compute_at(near, k1)
        schedule.compute_at(far, k0)
        if double:
            for stage in (near, far):
                schedule.annotate(stage, "double_buffer_scope", 0)
    if consumers := schedule.get_consumers(block):
        schedule.set_scope(block, 0, "local.L0C")
    schedule.reverse_compute_at(consumers[0] if consumers else schedule.cache_write(block, 0, "local.L0C"), core)
    return schedule, block, (core, k0, k1, first)


PRODUCTS = {
    "tails": product(50, 100, 150),
    "both transposed": product(50, 100, 150, "bfloat16", "ab"),
    "int8": product(50, 100, 150, "int8"),
    "f32": product(50, 100, 150, "float32", "b"),
    "a bias and relu": product(50, 100, 96, bias="float32"),
    "a bias in f16": product(50, 100, 150, bias="float16"),
    "one row": product(1, 100, 150),
    "relu and a cast": product(64, 64, 128, epilogue=lambda x: te.max(x, 0).astype("float16")),
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_products_through_the_scopes(name):
    assert needless(check(PRODUCTS[name], staged(PRODUCTS[name])[0], 2e-3)) == []


def test_dynamic_sizes():
    func = product(te.var("m"), te.var("n"), te.var("q"))
    check(func, staged(func)[0], 2e-3, m=45, n=70, q=100)


def test_one_row_in_a_tile_that_is_split_again():
    func = product(1, 9, 16)
    schedule, block, (core, _, k1, _) = blocked(func, (1, 64))
    for operand, scope in enumerate(("local.L0A", "local.L0B")):
        schedule.compute_at(schedule.cache_read(block, operand, scope), k1)
    schedule.reverse_compute_at(schedule.cache_write(block, 0, "local.L0C"), core)
    check(func, schedule, 1e-4)


def test_double_buffers_save_cycles():
    func = product(128, 128, 512)
    plain, double = (check(func, staged(func, (64, 64), double)[0], 1e-4) for double in (False, True))
    assert double.cycles < plain.cycles
    assert needless(double) == []


def test_a_result_of_several_tiles():
    func = product(100, 60, 64, bias="float32")
    schedule = s_tir.Schedule(func)
    block = schedule.get_sblock("c")
    i, j, k = schedule.get_loops(block)
    (i0, i1, i2), (j0, j1) = schedule.split(i, [None, 2, 32]), schedule.split(j, [None, 32])
    schedule.reorder(i0, i1, j0, i2, j1, k)
    schedule.bind(i0, "blockIdx.x")
    schedule.compute_at(schedule.cache_read(block, 0, "local.L0A"), i1)
    schedule.compute_at(schedule.cache_read(block, 1, "local.L0B"), j0)
    schedule.set_scope(block, 0, "local.L0C")
    schedule.reverse_compute_at(schedule.get_sblock("d"), i0)
    check(func, schedule, 1e-4)


@pytest.mark.parametrize("in_l0", [False, True])
def test_the_ready_made_intrinsic(in_l0):
    func = product(64, 128, 128)
    schedule, block, (_, k0, _, first) = staged(func) if in_l0 else blocked(func, (32, 64))
    schedule.decompose_reduction(block, k0)
    places = {"factors": "local.L0", "result": "local.L0C"} if in_l0 else {}
    schedule.tensorize(first, davsim.tvm_matmul(32, 64, 32, **places))
    assert needless(check(func, schedule, 1e-4)) == []


@pytest.mark.parametrize(
    ("func", "tile", "message"),
    [
        (product(64, 64, 64, "float32"), (32, 64), "cannot transpose these float32 factors"),
        (product(64, 64, 64, epilogue=te.exp), (32, 64), "block d of main.*no such exp"),
        (product(256, 256, 64), (256, 256), "overflow L0C"),
    ],
)
def test_refusals(func, tile, message):
    with pytest.raises(davsim.NotModelledError, match=message):
        tvm.compile(staged(func, tile)[0].mod, TARGET)
