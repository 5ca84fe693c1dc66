"""Each of these passes, with no error."""

import gc

import numpy as np
import pytest
import torch
import torch_npu
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_npu.testing import testcase

import davsim

X = torch.arange(64.0)


def empty(*sizes):
    return torch.empty(*sizes or (64,), device="npu")


# The device

OPERATIONS = {
    "strided": lambda x: x.view(8, 8)[1:, ::2].contiguous(),
    "broadcast": lambda x: x.view(8, 8).t() * x[:8] + 1,
    "in_place": lambda x: x.clone().view(8, 8)[::2].add_(3).mul_(x[:8]),
    "index": lambda x: x[torch.tensor([1, 3])],
    "mask": lambda x: x[x > 60],
    "put": lambda x: x.clone().index_put_((x[:3].long(),), x[-3:]),
    "matmul": lambda x: x.view(8, 8).half() @ x.view(8, 8).half().t() / 64,
    "conv": lambda x: torch.nn.functional.conv1d(x.view(1, 2, 32), x[:12].view(3, 2, 2)),
    "attention": lambda x: torch.nn.functional.scaled_dot_product_attention(*[x.view(1, 1, 8, 8) / 64] * 3),
    "norm": lambda x: torch.nn.functional.layer_norm(x.view(4, 16), [16]),
    "top": lambda x: torch.cat(x.flip(0).topk(3)),
    "out": lambda x: torch.cumsum(x, 0, out=x.new_empty(0)),
    "resize": lambda x: x.clone().resize_(100)[:64],
    "storage": lambda x: x.new_empty(0).set_(x.untyped_storage().clone()),
    "complex": lambda x: torch.view_as_complex(x.view(32, 2)).conj() * 1j,
    "none": lambda x: x[:0].sum(),
    "bits": lambda x: x.bfloat16().view(torch.int16) >> 3,
    "whole_numbers": lambda x: (x.int() % 7 & 5 | 8) ^ 1,
    "real_numbers": lambda x: (x.int() % 2.5).half().fmod(0.3).copysign(-1),
    "gradient": lambda x: torch.autograd.grad(x.requires_grad_().square().sum(), x)[0],
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_operators_give_what_the_cpu_does(name):
    result = OPERATIONS[name](X.npu())
    assert result.is_npu
    assert_close(result.cpu(), OPERATIONS[name](X.clone()))


def test_a_product_adds_its_terms_in_order():
    terms = torch.tensor([2.0**24, *[1.0] * 62, -(2.0**24)]).expand(16, 64)
    assert not (terms.npu() @ torch.ones(64, 16).npu()).any()


def test_layouts_are_torch_npus():
    transposed = X.view(8, 8).t().npu()
    assert transposed.stride() == (1, 8)
    assert torch.empty_like(transposed).is_contiguous()
    assert (transposed * 2).is_contiguous()


def test_what_a_device_refuses():
    with pytest.raises(RuntimeError, match="same device"):
        X.npu() + X
    with pytest.raises(TypeError):
        X.npu().numpy()
    with pytest.raises(torch.OutOfMemoryError):
        empty(1 << 40)
    with pytest.raises(AttributeError, match=r"torch_npu\.npu_incre_flash_attention"):
        torch_npu.npu_incre_flash_attention(X)
    assert not hasattr(torch.npu, "utilization")
    with pytest.raises(davsim.NotModelledError, match="autocast"), torch.autocast("npu"):
        X.npu().t()
    with pytest.raises(davsim.NotModelledError, match="_thnn_fused_lstm_cell"):
        torch.nn.LSTMCell(64, 4).npu()(X.npu())


def test_seeds_repeat_and_leave_the_cpu_alone():
    torch.manual_seed(1)
    first, on_cpu = torch.randn(8, device="npu"), torch.randn(8)
    torch.manual_seed(1)
    assert torch.equal(torch.randn(8), on_cpu)
    assert torch.equal(torch.randn(8, device="npu"), first)
    assert not torch.equal(first.cpu(), on_cpu)


def test_memory_is_counted():
    gc.collect()
    before = torch.npu.memory_allocated()
    tensor = empty(1000)
    assert torch.npu.memory_allocated() == before + 4096
    del tensor
    assert torch.npu.memory_allocated() == before


def test_the_default_device_and_inference_mode(launch):
    with torch.device("npu"), torch.inference_mode():
        assert launch(torch.ones(64), torch.empty(64)).sum().item() == 64


# Formats


@settings(derandomize=True, deadline=None, max_examples=15, database=None, phases=[Phase.generate])
@given(
    st.integers(1, 3), st.integers(1, 40), st.integers(1, 70), st.sampled_from([torch.int8, torch.float16, torch.int32])
)
def test_nz_holds_fractals_and_reads_as_plain(batch, rows, columns, dtype):
    torch.npu.config.allow_internal_format = True
    plain = torch.randint(1, 100, (batch, rows, columns)).to(dtype)
    fractal = torch_npu.npu_format_cast(plain.npu(), 29)
    width = 32 if dtype == torch.int8 else 16
    padded = np.pad(plain.numpy(), [(0, 0), (0, -rows % 16), (0, -columns % width)])
    expected = padded.reshape(batch, padded.shape[1], -1, width).swapaxes(1, 2).ravel()
    stored = torch.empty(0, dtype=dtype, device="npu").set_(fractal.untyped_storage().clone())
    assert np.array_equal(stored.cpu().numpy(), expected)
    assert torch_npu.get_npu_format(fractal) == torch_npu.get_npu_format(fractal.clone()) == 29
    fractal[:, -1] += 1
    plain[:, -1] += 1
    assert torch.equal(fractal.transpose(1, 2).cpu(), plain.transpose(1, 2))
    assert torch.equal(torch_npu.npu_format_cast(fractal, 2).cpu(), plain)


def test_a_cast_of_a_view_casts_its_storage():
    torch.npu.config.allow_internal_format = True
    plain = torch.randn(32, 48).half()
    whole, turned = torch_npu.npu_format_cast(plain.npu(), 29), torch_npu.npu_format_cast(plain.npu().t()[1:], 29)
    assert turned.untyped_storage().cpu().tolist() == whole.untyped_storage().cpu().tolist()
    assert torch.equal(turned.cpu(), plain.t()[1:])
    assert torch_npu.get_npu_format(torch_npu.npu_format_cast(X.npu(), 29)) == 2


def test_internal_formats_have_to_be_allowed():
    torch.npu.config.allow_internal_format = False
    with pytest.warns(UserWarning, match="allow_internal_format"):
        assert torch_npu.get_npu_format(torch_npu.npu_format_cast(X.view(8, 8).npu(), 29)) == 2


class TestVendorsClass(testcase.TestCase):
    def test_tolerances(self):
        self.assertRtolEqual(X.npu() * 1.00001, X)
        self.assertEqual([X.npu(), 1], [X + 1e-6, 1])
        self.assertRaises(AssertionError, self.assertRtolEqual, X.npu() * 1.01, X)
        self.assertRaises(AssertionError, self.assertEqual, X.npu(), X + 1e-3)


# Unwritten bytes that reach no result


@pytest.mark.parametrize(
    "take",
    [
        lambda y: y[:32].cpu(),
        lambda y: (y * 2 / 2)[:32].cpu(),
        lambda y: torch.where(torch.arange(64).npu() < 32, y, 0).cpu()[:32],
        lambda y: y[torch.arange(32).npu()].cpu(),
        lambda y: y.index_fill_(0, torch.arange(32, 64).npu(), 0).cpu()[:32],
        lambda y: y.cpu()[:32],
        lambda y: y.double().cpu().float().view(2, 32)[0],
        lambda y: y.cpu().masked_fill_(X >= 32, 0)[:32],
    ],
)
def test_spare_room(launch, take):
    assert_close(take(launch(X.npu(), empty(), 32)), X[:32])


def test_two_launches_fill_one_output(launch):
    x, y = X.npu(), empty()
    launch(x[:32], y[:32])
    launch(x[32:], y[32:])


def test_outputs_that_are_only_timed(launch):
    assert_close(launch(X.npu(), empty(), 32)[:32].cpu(), X[:32])
    launch(X.npu(), empty(), 32)


def test_a_workspace_may_be_freed_before_its_launch(launch):
    x = X.npu()
    launch(x, empty(1000).data_ptr(), kernel="staged")


# Streams


def test_streams_that_wait(launch):
    x, y, side = X.npu() + 0, empty(), torch.npu.Stream()
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        launch(x, y)
    side.record_event().wait()
    assert_close(y.cpu(), X)


def test_streams_on_alternate_columns():
    y, side = empty(4, 4, 4, 4), torch.npu.Stream()
    with torch.npu.stream(side):
        y[1:, 1:, 1:, ::2].fill_(1)
    y[1:, 1:, 1:, 1::2].fill_(2)


def test_a_recorded_tensor_may_be_freed(launch):
    x, y, side = X.npu(), empty(), torch.npu.Stream()
    with torch.npu.stream(side):
        launch(x, y)
    x.record_stream(side)
    del x
    empty()


def test_copies_that_are_waited_for(launch):
    source = X.pin_memory()
    y = launch(source.to("npu", non_blocking=True), empty()).to("cpu", non_blocking=True)
    assert source.sum() == X.sum()
    torch.npu.synchronize()
    source += 1
    assert y.is_pinned()
    assert_close(y, X)


def test_events_give_simulated_time(launch):
    x, events = X.npu(), [torch.npu.Event(enable_timing=True) for _ in range(3)]
    for count, event in enumerate(events):
        for _ in range(count):
            launch(x, empty())
        event.record()
    once = events[0].elapsed_time(events[1])
    assert 0.001 < once < 0.01
    assert events[1].elapsed_time(events[2]) == pytest.approx(2 * once)


def test_a_graph_runs_at_each_replay(launch):
    x, count, graph = X.npu(), torch.zeros(1).npu(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        count += 1
        y = launch(x * 2, empty()) + count
    assert count.item() == 0
    for replay in (1, 2):
        x.copy_(X * replay)
        for _ in range(100):
            empty()
        graph.replay()
        assert_close(y.cpu(), X * replay * 2 + replay)


def test_where_the_device_departs_from_a_cpu():
    reals = torch.tensor([float("inf"), -3e9, float("nan"), -2.7]).npu()
    assert reals.int().tolist() == [2**31 - 1, -(2**31), 0, -2]
    small = torch.zeros(2, dtype=torch.int8).npu()
    small[1] = 300
    assert small.tolist() == [0, 44]
    assert set(torch.empty(99, dtype=torch.int32, device="npu").uniform_(1, 3).tolist()) == {1, 2}
    flags = torch.tensor([True, False]).npu()
    assert (flags // torch.ones_like(flags)).tolist() == [True, False]
