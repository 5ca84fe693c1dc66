"""Launches that pause, and launches that wait for each other."""

import numpy as np
import pytest

import davsim
from davsim.hosts.kernels.arguments import bind
from davsim.hosts.vta.streams import _listing
from davsim.isa.vta import encoding
from davsim.isa.vta.config import load_config
from davsim.isa.vta.target import Vta
from davsim.sim.device import Device
from davsim.sim.options import Options
from support import EXAMPLES

SIZE = 20_000
X, Y = np.random.default_rng(0).standard_normal((2, SIZE), np.float32)
LINES = (EXAMPLES / "add/add.cpp").read_text().splitlines()
[VADD_LINE] = [number for number, line in enumerate(LINES, 1) if "vadd(" in line]


@pytest.fixture(scope="module")
def add():
    return davsim.compile(EXAMPLES / "add/add.cpp")


def prepared(kernel, *values, block_dim=2):
    device = Device(kernel._machine, Options())
    bound = bind(kernel.name, kernel._program.main.kernel.parameters, values, device.memory)
    return device.launch(kernel._program, bound.words, block_dim)


def pointers(*allocations):
    return [*(item.address.to_bytes(8, "little") for item in allocations), SIZE.to_bytes(8, "little")]


def test_a_launch_pauses_before_its_line_and_goes_on(add):
    z = np.zeros(SIZE, np.float32)
    launch = prepared(add, X, Y, z, SIZE)
    position = launch.run_until(lambda position: position.frame.line == VADD_LINE)
    assert (position.instruction, position.block, str(position.core)) == ("vadd", 0, "vector core 0")
    assert not z.any()
    assert launch.run_until(lambda _: True).issued == position.issued + 1
    assert launch.run_until(lambda position: position.block == 1).block == 1
    assert z.any() and not np.array_equal(z, X + Y)
    assert launch.run_until(lambda _: False) is None
    assert launch.result().ok
    np.testing.assert_array_equal(z, X + Y)


def test_launches_that_take_turns_at_every_instruction_end_as_they_do_alone(add):
    softmax = davsim.compile(EXAMPLES / "softmax/softmax.cpp")
    rows = X[:3000].astype(np.float16).reshape(3, 1000)

    def both():
        z, y = np.zeros(SIZE, np.float32), np.zeros_like(rows)
        return [prepared(add, X, Y, z, SIZE), prepared(softmax, rows, y, *rows.shape)], z, y

    alone, *expected = both()
    stepped, *outputs = both()
    steps = 0
    while any([launch.run_until(lambda _: True) for launch in stepped]):  # noqa: C419 (Each has to step.)
        steps += 1
    assert steps == max(len(launch.result().trace) for launch in alone)
    for one, other in zip(alone, stepped, strict=True):
        assert (other.result().findings, other.result().cycles) == ([], one.result().cycles)
        for column in ("rows", "operands", "accesses", "order"):
            np.testing.assert_array_equal(getattr(other.run().recording, column), getattr(one.run().recording, column))
    for output, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_array_equal(output, wanted)


def test_a_launch_first_runs_those_that_it_comes_after(add):
    device, sums = Device(add._machine, Options()), np.zeros((3, SIZE), np.float32)
    x, y, first, second, apart = (device.memory.map("array", data.view(np.uint8)) for data in (X, Y, *sums))
    earlier = device.launch(add._program, pointers(x, y, first))
    device.launch(add._program, pointers(x, x, apart))
    assert device.launch(add._program, pointers(first, y, second), after=[earlier.work]).result().ok
    np.testing.assert_array_equal(sums, [X + Y, X + Y + Y, np.zeros(SIZE)])


def test_a_paused_launch_holds_the_cores_until_it_is_cancelled(add):
    device, z = Device(add._machine, Options()), np.zeros(SIZE, np.float32)
    arguments = pointers(*(device.memory.map("array", data.view(np.uint8)) for data in (X, Y, z)))
    paused, other = device.launch(add._program, arguments), device.launch(add._program, arguments)
    paused.run_until(lambda _: True)
    with pytest.raises(davsim.ArgumentError, match="another launch is paused"):
        other.run()
    paused.cancel()
    with pytest.raises(davsim.ArgumentError, match="was cancelled"):
        paused.result()
    assert other.result().ok
    np.testing.assert_array_equal(z, X + Y)


def test_a_stream_pauses_too():
    config = load_config(None, "0.0.2")
    stream = davsim.assemble_vta("LOAD mem=INP dram=256 y_size=1 x_size=4 push_next\nFINISH pop_prev", "0.0.2")
    device = Device(Vta(config), Options())
    device.memory.map_at("x", 4096, np.zeros(64, np.uint8))
    launch = device.launch(_listing(encoding.decode(stream, config), config))
    assert launch.run_until(lambda _: True).issued == 0
    assert launch.run_until(lambda position: position.frame.line == 2).issued == 2  # The load, and its push.
    assert launch.result().ok
