"""The files here run in a pytest of their own, under --davsim-npu. See ../test_suite.py."""

import ctypes
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def launch():
    import torch

    library = ctypes.CDLL(str(Path(__file__).with_name("libkernels.so")))

    def launch(x, y, count=None, kernel="copy"):
        """`x` and `y` are tensors or addresses."""
        pointers = [ctypes.c_void_p(item if isinstance(item, int) else item.data_ptr()) for item in (x, y)]
        getattr(library, f"launch_{kernel}")(torch.npu.current_stream(), *pointers, count or x.numel())
        return y

    return launch
