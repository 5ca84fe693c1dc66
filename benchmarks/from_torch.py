"""A small launch from torch, through a binding, beside the same launch through `Kernel.run`."""

import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import EXAMPLES, seconds, show

import davsim

FOLDER = EXAMPLES / "torch_scale"
LENGTH, TILE, BLOCKS, COUNT = 16_384, 2048, 8, 50


def main():
    import numpy as np
    import torch

    launches = davsim.use_npu("910B3")
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch) / "libscale.so"
        build = [sys.executable, "-m", "davsim", "build", FOLDER / "binding.cpp", FOLDER / "scale.cpp", "-o", library]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        torch.ops.load_library(library)
    kernel, x = davsim.compile(FOLDER / "scale.cpp", "910B3"), np.ones(LENGTH, np.float32)
    on_device = torch.from_numpy(x).npu()

    def directly(_):
        for _ in range(COUNT):
            assert kernel.run(x, davsim.output(LENGTH, np.float32), 2.0, LENGTH, TILE, block_dim=BLOCKS).ok

    def from_torch(_):
        for _ in range(COUNT):
            torch.ops.example.scale(on_device, 2.0)
            assert launches.pop().ok

    def own_operator(_):
        for _ in range(COUNT):
            on_device + on_device

    direct = seconds(directly) / COUNT
    show(f"a launch of {BLOCKS} blocks from torch", seconds(from_torch) / COUNT, direct, "Kernel.run")
    show("one of torch's own operators on the device", seconds(own_operator) / COUNT, direct, "that launch")


if importlib.util.find_spec("torch"):
    main()
else:
    print("launches from torch are not measured, since it is not installed")
