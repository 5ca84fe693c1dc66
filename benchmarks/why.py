"""What `davsim.why` costs on a launch of a million instructions, as a ratio to the run: `python benchmarks/why.py`."""

from measuring import EXAMPLES, HERE, seconds, show  # isort: skip

import numpy as np

import davsim


def measure(title, run, element):
    result = run(None)
    ours = seconds(lambda _: davsim.why(result, element), runs=2)
    show(f"why, {title}, {len(result.trace):,} instructions", ours, seconds(run, runs=2), "the run")


if __name__ == "__main__":
    small, x = davsim.compile(HERE / "small_instructions.cpp"), np.ones(64, np.float32)
    measure("a short chain", lambda _: small.run(x, davsim.output(64, np.float32), 333_333), "y[5]")

    softmax = davsim.compile(EXAMPLES / "softmax/softmax.cpp")
    rows = np.random.default_rng(0).standard_normal((23_000, 64)).astype(np.float16)
    measure(
        "softmax",
        lambda _: softmax.run(rows, davsim.output(rows.shape, rows.dtype), *rows.shape, block_dim=8, precision=True),
        "y[-1,5]",
    )

    total = davsim.compile(HERE.parent / "tests/sim/debug/chains.cpp", entry="long_sum")
    measure("one long sum", lambda _: total.run(x, davsim.output(64, np.float32), 500_000), "y[5]")
