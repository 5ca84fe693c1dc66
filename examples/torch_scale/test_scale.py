"""A test as it would be written for a device. Nothing in it names davsim.

davsim build binding.cpp scale.cpp -o libscale.so
pytest --davsim-npu test_scale.py
"""

from pathlib import Path

import pytest
import torch
import torch_npu  # noqa: F401

torch.ops.load_library(Path(__file__).with_name("libscale.so"))


@pytest.mark.parametrize("length", [8, 5000, 100_001])
def test_scale(length):
    x = torch.randn(length)
    y = torch.ops.example.scale(x.npu(), 2.5)
    torch.testing.assert_close(y.cpu(), x * 2.5)


def test_on_a_second_stream():
    x = torch.randn(64, 100, device="npu").t()
    side = torch.npu.Stream()
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        y = torch.ops.example.scale(x, -1.0)
    torch.npu.current_stream().wait_stream(side)
    torch.testing.assert_close(y, -x)
