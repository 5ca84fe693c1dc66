"""What timing costs, as ratios to a bare SimPy loop's timeouts in the same run: `python benchmarks/timing.py`."""

from speed import EXAMPLES, seconds, simpy_timeout_seconds  # isort: skip (it limits numpy's threads)

import numpy as np

import davsim
from davsim.sim.timing import costs_of, estimate


def measure(tiles_per_core, engines):
    x, y, z = np.zeros((3, 48 * 4096 * tiles_per_core), np.float32)  # Never touched, so they take no room.
    kernel = davsim.compile(EXAMPLES / "add/add.cpp", chip="910B1")
    result = kernel.run(x, y, z, x.size, block_dim=48, values=False, check=False, timing=False)
    recording = result.trace._recording
    costs, rows, timeout = costs_of(recording), len(recording.rows), simpy_timeout_seconds()
    works = {engine: lambda _, engine=engine: estimate(recording, costs=costs, engine=engine) for engine in engines}
    for name, work in {"costs": lambda _: costs_of(recording), **works}.items():
        rate = rows / seconds(work, runs=3)
        print(f"{rows:>9,} rows, {name:<6} {rate:12,.0f} rows/s  {rate * timeout:6.2f} x SimPy's timeouts", flush=True)


if __name__ == "__main__":
    measure(40, ("simpy", "replay"))
    measure(1000, ("replay",))
