"""Each fails by davsim's verdict alone. Its docstring is a pattern for that, which names the marked lines."""

import unittest

import pytest
import torch

X = torch.arange(64.0)


def empty():
    return torch.empty(64, device="npu")


def test_race(launch):
    r"""error\[race\].*kernels.cpp:14 .*// the store"""
    launch(X.npu(), empty(), kernel="racy")  # !


def test_skipping_hides_nothing(launch):
    r"""error\[race\]"""
    launch(X.npu(), empty(), kernel="racy")  # !
    pytest.skip()


def test_a_hang_fails_the_wait_too(launch):
    r"""error\[deadlock\]"""
    launch(X.npu(), empty(), kernel="hangs")  # !
    with pytest.raises(RuntimeError, match="507035"):
        torch.npu.synchronize()


def test_past_a_tensor(launch):
    r"""error\[out-of-bounds\].* y\b"""
    launch(torch.ones(512).npu(), empty())  # !


def test_freed_long_ago(launch):
    """sets y to .* after it was freed"""
    x, address = X.npu(), empty().data_ptr()
    launch(x, empty())
    empty()
    launch(x, address)  # !


def test_tail_that_nothing_reads(launch):
    """left with the 256 bytes of y, 32 of which were never written, the first at offset 224"""
    launch(X.npu(), empty(), 56)  # !


def test_tail_copied_back(launch):
    """copies back 256 bytes of y, 32 of which were never written"""
    y = launch(X.npu(), empty(), 56)  # !
    y.cpu()  # !


def test_tail_that_happens_to_match(launch):
    """32 of which were never written"""
    y = launch(torch.zeros(64).npu(), empty(), 56).cpu()  # !
    assert y[:8].sum() == 0
    assert torch.equal(y, torch.zeros(64))  # !


def test_tail_sent_back_to_the_device(launch):
    """32 of which were never written"""
    y = launch(X.npu(), empty(), 56).cpu()  # !
    assert y.data[:8].shape == (8,)
    y.npu()  # !


def test_tail_through_operators(launch):
    """takes 4 bytes of tensor, 4 of which come from bytes of y that were never written"""
    y = launch(X.npu(), empty(), 56)  # !
    total = (y.view(8, 8).t().half() * 0).float().sum()
    total.item()  # !


def test_tail_through_a_comparison(launch):
    """come from bytes of y that were never written"""
    y = launch(X.npu(), empty(), 56)  # !
    assert not (y == 12345).any()  # !


def test_tail_through_a_second_kernel(launch):
    """32 of which come from bytes of y that were never written"""
    y = launch(X.npu(), empty(), 56)  # !
    launch(y + 1, empty()).cpu().numpy()  # !


def test_tail_through_a_kernel_that_writes_all_and_an_operator(launch):
    """come from memory that was never written.*leaves bytes of y unwritten"""
    y = launch(X.npu(), empty(), 56)  # !
    whole = launch(y, empty())
    whole.sum().item()  # !


def test_missing_wait_before(launch):
    r"""the launch of copy reads x.* while torch's add .*before faulty.py:\d+ add side.wait_stream\(torch.npu.def"""
    x = X.npu() + 1  # !
    side = torch.npu.Stream()
    with torch.npu.stream(side):
        launch(x, empty())  # !


def test_missing_wait_after(launch):
    r"""the copy to the host reads y.* while the launch of copy may still be writing.*\.wait_stream\(side\)"""
    x, y = X.npu(), empty()
    side = torch.npu.Stream()
    with torch.npu.stream(side):
        launch(x, y)  # !
    y.cpu()  # !


def test_freed_while_another_stream_reads(launch):
    """may take the place of x.*record_stream"""
    x, y = X.npu(), empty()
    with torch.npu.stream(torch.npu.Stream()):
        launch(x, y)  # !
    del x
    empty()  # !


def test_reading_before_the_copy_is_done():
    r"""the host reads the pinned tensor.* may still be writing.*default_stream\(\).synchronize"""
    y = X.npu().to("cpu", non_blocking=True)  # !
    y.numpy().sum()  # !
    torch.npu.synchronize()


def test_changing_the_source_of_a_copy():
    """the host writes the pinned tensor.* while the copy to the device may still be reading"""
    source = X.pin_memory()
    source.to("npu", non_blocking=True)  # !
    source[3] = 1  # !
    torch.npu.synchronize()


def test_waiting_in_a_capture():
    """being captured"""
    x = X.npu()
    with torch.npu.graph(torch.npu.NPUGraph()), pytest.raises(RuntimeError):
        x.sum().item()  # !


def test_what_is_not_modelled():
    """npu_rotary_mul with rotary_mode='quarter' is not modelled"""
    x = X.npu()
    torch.ops.npu.npu_rotary_mul(x, x, x, "quarter")  # !


class TestWithUnittest(unittest.TestCase):
    def test_in_a_class(self):
        r"""error\[race\]"""
        X.npu().to("cpu", non_blocking=True).sum()  # !
