"""The kernels of examples/triton with everything on, beside Triton's own interpreter, which gives only values."""

import importlib.util
import json
import os
import subprocess
import sys

from measuring import EXAMPLES, seconds, show

ROWS, COLUMNS, SIDE, TILE = 1024, 1024, 512, 64


def measure(device):
    """In a process of its own, since Triton chooses its interpreter when a kernel is defined."""
    import davsim

    launches = davsim.use_npu("910B3")
    import torch
    import triton.language as tl

    sys.path.insert(0, str(EXAMPLES / "triton"))
    from test_matmul import matmul_kernel
    from test_softmax import softmax

    x = torch.randn(ROWS, COLUMNS).to(device)
    a, b = torch.randn(2, SIDE, SIDE).half().to(device)
    c = torch.empty(SIDE, SIDE, device=device)
    depth = tl.constexpr(SIDE) if device == "cpu" else SIDE  # The interpreter takes no variable bound under numpy 2.4.
    untuned, sizes = matmul_kernel.fn[(SIDE // TILE, SIDE // TILE)], (SIDE, SIDE, depth, TILE, TILE)
    times = {
        f"Triton softmax of {ROWS} x {COLUMNS}, a row a program": seconds(lambda _: softmax(x), runs=3),
        f"Triton {SIDE}^3 matmul, tiles of {TILE}": seconds(lambda _: untuned(c, a, b, *sizes), runs=3),
    }
    assert all(launch.ok for launch in launches)
    print(json.dumps(times))


def measured(device, **variables):
    printed = subprocess.check_output([sys.executable, __file__, device], env=os.environ | variables)
    return json.loads(printed.splitlines()[-1])


if len(sys.argv) > 1:
    measure(sys.argv[1])
elif importlib.util.find_spec("ascendnpuir"):
    interpreted = measured("cpu", TRITON_INTERPRET="1")
    for what, time in measured("npu").items():
        show(what, time, interpreted[what], "TRITON_INTERPRET=1")
else:
    print("Triton is not measured, since it is not installed")
