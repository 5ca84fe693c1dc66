"""Small task graphs, of the leaves in tasks.cpp."""

import functools
from pathlib import Path

import numpy as np

from davsim.frontend.program import build_program
from davsim.frontend.source.unit import Source
from davsim.isa.targets import load_machine
from davsim.sim.device import Device
from davsim.sim.options import Options
from davsim.sim.tasks.graph import TaskGraph
from davsim.sim.tasks.task import Task
from davsim.traces.findings import Location

LEAVES = Path(__file__).with_suffix(".cpp")
LOAD, STORE = (
    next(number for number, line in enumerate(LEAVES.read_text().splitlines(), 1) if line.endswith(f"// {word}"))
    for word in ("load", "store")
)


@functools.cache
def leaf(name, core="vector"):
    return build_program(Source(LEAVES), load_machine("910B3"), name, core)


def new_graph(device=None, *, drains=True, **options):
    return TaskGraph(device or Device(load_machine("910B3"), Options(**options)), "example", drains=drains)


def tensor(graph, name, values):
    """Its address, and the floats that the tasks change."""
    allocation = graph.memory.add_tensor(name, np.asarray(values, np.float32).ravel().view(np.uint8))
    return allocation.address, allocation.data.view(np.float32)


def task(key, program, *words, after=(), **fields):
    lines = (Location("graph.py", 100 + key, "submitted here"),)
    fields.setdefault("arguments", lambda block, place: words)
    return Task(key=key, name=f"task {key}", after=after, program=program, lines=lines, **fields)


def add(key, x, y, addend=1, *, after=(), rows=1, width=64, pitch=None, kernel="add", **fields):
    return task(key, leaf(kernel), x, y, addend, rows, width, pitch or width, after=after, **fields)


def diamond(graph=None, *, extra=()):
    """Task 0 feeds a short task 1 and a long task 2, and task 3 reads what both wrote. `extra` are edges to 2."""
    graph = graph or new_graph()
    x, middle, left, right, y = (tensor(graph, name, np.zeros(8192))[0] for name in ("x", "m", "left", "right", "y"))
    graph.run(
        [
            add(0, x, middle, width=8192),
            add(1, middle, left, after=[0]),
            add(2, middle, right, width=8192, after=[0, *extra]),
            add(3, right, left, after=[1, 2]),
            add(4, x, y),
        ]
    )
    return graph.result()
