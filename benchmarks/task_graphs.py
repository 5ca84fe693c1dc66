"""How the CPU time and the memory of a task graph grow from 200 to 2,000 tasks, with values, checks and timing on.

python benchmarks/task_graphs.py
"""

import subprocess
import sys
import time
from pathlib import Path

import measuring
import numpy as np

from davsim.frontend.program import build_program
from davsim.frontend.source.unit import Source
from davsim.isa.targets import load_machine
from davsim.sim.advice import analyse
from davsim.sim.device import Device
from davsim.sim.options import Options
from davsim.sim.tasks.graph import TaskGraph
from davsim.sim.tasks.task import Task

LEAVES = measuring.HERE.parent / "tests/support/tasks.cpp"
SIZES, LAYERS, ROWS, WIDTH = (200, 2000), 4, 16, 64


def run(machine, leaf, count):
    """Each task takes a column slice of one matrix to the next. Between the middle layers is a barrier."""
    graph, columns = TaskGraph(Device(machine, Options()), "layers"), count // LAYERS
    zeros = np.zeros(ROWS * columns * WIDTH * 4, np.uint8)
    matrices = [graph.memory.add_tensor(f"m{layer}", zeros) for layer in range(LAYERS + 1)]
    tasks = [Task(key="barrier", name="the barrier", after=[(1, column) for column in range(columns)])]
    for layer in range(LAYERS):
        for column in range(columns):
            x, y = (matrix.address + 4 * WIDTH * column for matrix in matrices[layer : layer + 2])
            words = (x, y, 1, ROWS, WIDTH, columns * WIDTH)
            after = {0: [], 2: ["barrier"]}.get(layer, [(layer - 1, column)])
            name = f"task {layer}-{column}"
            tasks.append(
                Task(key=(layer, column), name=name, after=after, program=leaf, arguments=lambda *_, w=words: w)
            )
    graph.run(tasks)
    result = graph.result()
    assert result.findings == [] and (matrices[-1].data.view(np.float32) == LAYERS).all()
    analyse(result.trace._recording, advise=False, findings=result.findings)


def status_bytes(name):
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0])


def measure(count):
    """In a process of its own, after a small graph has loaded all the code."""
    machine = load_machine("910B3")
    leaf = build_program(Source(LEAVES), machine, "add", "vector")
    run(machine, leaf, 16)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = status_bytes("VmRSS"), time.process_time()
    run(machine, leaf, count)
    print(time.process_time() - start, status_bytes("VmHWM") - before)


def main():
    small, large = (
        [float(word) for word in subprocess.check_output([sys.executable, __file__, str(count)]).split()]
        for count in SIZES
    )
    for count, (seconds, size_bytes) in zip(SIZES, (small, large), strict=True):
        print(f"{count:>5,} tasks  {seconds:5.2f} s  {size_bytes / 2**20:6.1f} MiB")
    print(f"Ten times the tasks: {large[0] / small[0]:.1f} x the time and {large[1] / small[1]:.1f} x the memory")


if __name__ == "__main__":
    measure(int(sys.argv[1])) if sys.argv[1:] else main()
