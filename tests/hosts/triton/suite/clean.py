import math

import pytest
import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl
import triton.language.extra.cann.extension as al
from test_matmul import matmul_kernel, matmul_relu
from test_softmax import softmax


def test_a_grid_of_three_dimensions_and_every_kind_of_scalar():
    @triton.jit
    def number(y, unused, one, large, scale, negates):
        index = (tl.program_id(0) * tl.num_programs(1) + tl.program_id(1)) * tl.num_programs(2) + tl.program_id(2)
        value = (index * one + (large >> 32)).to(tl.float32) * scale
        tl.store(y + index, tl.where(negates, -value, value))

    y = torch.empty(2, 3, 4, device="npu")
    number[(2, 3, 4)](y, None, 1, 5 << 32, 0.5, True)
    assert torch.equal(y.cpu().flatten(), -0.5 * (torch.arange(24) + 5))


def test_atomics():
    @triton.jit
    def gather(sums, bits, x):
        lanes = tl.arange(0, 64)
        values = tl.load(x + 64 * tl.program_id(0) + lanes)
        tl.atomic_add(sums + lanes, values)
        tl.atomic_xor(bits + lanes, values)  # The compiler holds a lock for this one.

    x = torch.randint(0, 1000, (3, 64), dtype=torch.int32)
    sums, bits = torch.zeros(2, 64, dtype=torch.int32).npu()
    gather[(3,)](sums, bits, x.npu())
    assert torch.equal(sums.cpu(), x.sum(0, dtype=torch.int32))
    assert torch.equal(bits.cpu(), x[0] ^ x[1] ^ x[2])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_double_buffered_products_in_several_steps(dtype):
    @triton.jit
    def products(c, a, b, count):
        rows, depth = tl.arange(0, 32), tl.arange(0, 256)
        for turn in range(count):
            left = tl.load(a + turn * 8192 + depth[:, None] * 32 + rows[None, :])
            right = tl.load(b + turn * 256 * 128 + depth[:, None] * 128 + tl.arange(0, 128)[None, :])
            tl.store(c + turn * 4096 + rows[:, None] * 128 + tl.arange(0, 128)[None, :], tl.dot(tl.trans(left), right))

    a, b = torch.randint(-4, 5, (3, 256, 32)).to(dtype), torch.randint(-4, 5, (3, 256, 128)).to(dtype)
    c = torch.empty(3, 32, 128, device="npu")
    products[(1,)](c, a.npu(), b.npu(), 3)
    assert torch.equal(c.cpu(), a.float().mT @ b.float())


def test_a_product_is_added_atomically_once():
    @triton.jit
    def split(plain, doubled, a, b, m):
        lanes = tl.arange(0, 32)
        tile = lanes[:, None] * 32 + lanes[None, :]
        product = tl.dot(tl.load(a + 1024 * tl.program_id(0) + tile), tl.load(b + tile))
        tl.atomic_add(plain + tile, product)
        tl.atomic_add(doubled + tile, 2 * product, mask=lanes[:, None] < m)

    a, b = torch.randint(-4, 5, (2, 32, 32)).half(), torch.randint(-4, 5, (32, 32)).half()
    plain, doubled = torch.zeros(32, 32).npu(), torch.zeros(20, 32).npu()
    split[(2,)](plain, doubled, a.npu(), b.npu(), 20)
    expected = (a.float() @ b.float()).sum(0)
    assert torch.equal(plain.cpu(), expected)
    assert torch.equal(doubled.cpu(), 2 * expected[:20])


def test_a_product_added_in_place_is_no_race_of_the_authors():
    @triton.jit
    def add(c, a):
        tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
        left = tl.load(a + tile)
        tl.store(c + tile, tl.load(c + tile) + 2 * tl.dot(left, left))

    a, c = torch.randint(-4, 5, (32, 32)).half(), torch.ones(32, 32).npu()
    add[(1,)](c, a.npu())  # Both vector cores load c, and only the first stores it.
    assert torch.equal(c.cpu(), 1 + 2 * a.float() @ a.float())


def test_lanes_that_a_mask_leaves_out_may_be_divided_by_zero_or_unfilled():
    @triton.jit
    def divide(z, x, y, n):
        lanes = tl.arange(0, 16)
        dividends = tl.load(x + lanes, mask=lanes < n, care_padding=False)
        tl.store(z + lanes, dividends // tl.load(y + lanes, mask=lanes < n), mask=lanes < n)

    x, y = torch.tensor([7, -(2**63), 2**40]), torch.tensor([2, -1, 3])
    z = torch.empty_like(x).npu()
    divide[(1,)](z, x.npu(), y.npu(), 3)
    assert z.tolist() == [3, -(2**63), 2**40 // 3]


def test_the_instructions_whose_operands_come_in_parts():
    @triton.jit
    def arrange(ordered, transposed, x):
        rows, columns = tl.arange(0, 16), tl.arange(0, 128)
        values = tl.load(x + rows[:, None] * 128 + columns[None, :])
        tl.store(ordered + rows[:, None] * 128 + columns[None, :], tl.sort(values))
        tl.store(transposed + columns[:, None] * 16 + rows[None, :], tl.trans(values + 1))

    x = torch.randn(16, 128)
    ordered, transposed = torch.empty(16, 128).npu(), torch.empty(128, 16).npu()
    arrange[(1,)](ordered, transposed, x.npu())
    assert torch.equal(ordered.cpu(), x.sort().values)
    assert torch.equal(transposed.cpu(), x.T + 1)


def test_a_call_with_fewer_arguments_than_the_library_takes():
    @triton.jit
    def shift(y, x):
        tl.store(y + tl.arange(0, 32), tl.load(x + tl.arange(0, 32)) >> 2)

    x = torch.arange(-16, 16, dtype=torch.int16)
    y = torch.empty_like(x).npu()
    shift[(1,)](y, x.npu())
    assert torch.equal(y.cpu(), x >> 2)


def test_the_extensions_of_the_language():
    @triton.jit
    def swap(y, x):
        values = tl.load(x + tl.arange(0, 32))
        low, high = tl.extract_slice(values, (0,), (16,), (1,)), al.extract_slice(values, (16,), (16,), (1,))
        swapped = tl.insert_slice(tl.insert_slice(values, high, (0,), (16,), (1,)), low, (16,), (16,), (1,))
        tl.store(y + tl.arange(0, 32), swapped + al.get_element(values, (3,)))

    x, y = torch.arange(32.0), torch.empty(32).npu()
    swap[(1,)](y, x.npu())
    assert torch.equal(y.cpu(), x.roll(16) + 3)


def test_printing(capfd):
    @triton.jit
    def show(x, n):
        values = tl.load(x + tl.arange(0, 2)[:, None] * 8 + tl.arange(0, 2)[None, :])
        tl.device_print("value", values)
        tl.device_print("n", n, hex=True)

    show[(1,)](torch.arange(16.0).npu(), 255)
    printed = "".join(capfd.readouterr().out.split())
    assert "value:[[0.000000,1.000000],[8.000000,9.000000]]" in printed
    assert "n:FF" in printed


def test_a_race_of_the_compilers_is_a_warning():
    @triton.jit
    def clamp(y, x):
        lanes = tl.arange(0, 4)
        tl.store(y + lanes, tl.clamp(tl.load(x + lanes), 0.0, 1.0))

    x, y = torch.randn(4).half(), torch.empty(4).half().npu()
    clamp[(1,)](y, x.npu())
    assert torch.equal(y.cpu(), x.clamp(0, 1))


def test_tuning_ranks_by_simulated_time():
    matmul_relu(torch.ones(256, 256).half().npu(), torch.ones(256, 256).half().npu())
    times = {config.kwargs["TILE"]: quantiles[0] for config, quantiles in matmul_kernel.configs_timings.items()}
    assert 0 < times[64] < times[16]  # A quarter of the bytes are loaded.
    assert matmul_kernel.best_config.kwargs["TILE"] == 64


def test_do_bench_runs_once_and_agrees_with_events():
    x, calls = torch.randn(64, 1024).npu(), []
    start, end = torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)
    start.record()
    time_ms = triton.testing.do_bench(lambda: calls.append(softmax(x)))
    end.record()
    end.synchronize()
    assert len(calls) == 1
    assert time_ms == pytest.approx(start.elapsed_time(end), rel=1e-4)
    assert math.isnan(triton.testing.do_bench(lambda: x + x))
