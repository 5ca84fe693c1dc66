"""Values, faults and bad graphs."""

import numpy as np
import pytest

from davsim.base.errors import ArgumentError
from davsim.frontend.program import combine
from davsim.sim.limits import Limits
from support.tasks import LOAD, STORE, add, leaf, new_graph, task, tensor


def test_tasks_run_as_their_edges_say_whatever_order_they_are_given_in():
    graph = new_graph()
    (x, _), (y, _), (z, values) = (tensor(graph, name, np.arange(64)) for name in "xyz")
    graph.run([add(1, y, z, 10, after=[0]), add(0, x, y, 1)])
    np.testing.assert_array_equal(values, np.arange(64) + 11)
    graph.run([add(2, z, z, 100, after=[1])])
    np.testing.assert_array_equal(values, np.arange(64) + 111)
    assert graph.result().ok


def test_each_block_has_its_own_arguments_and_no_register_numbers_it():
    graph = new_graph()
    y, values = tensor(graph, "y", np.zeros((50, 16)))
    graph.run([task(0, leaf("put"), blocks=50, arguments=lambda block, place: (y + 64 * block, 7 * block))])
    np.testing.assert_array_equal(values[::16], 7 * np.arange(50))
    assert graph.result().findings == []


def mixed(graph, signals):
    (x, _), (middle, _), (y, values) = (tensor(graph, name, np.arange(25 * 128)) for name in ("x", "middle", "y"))

    def arguments(block, place):
        start = 512 * block
        if place == 0:
            return x + start, middle + start, signals
        return middle + start + 256 * (place - 1), y + start + 256 * (place - 1)

    program = combine([leaf("produce", "cube"), leaf("consume_adding_1"), leaf("consume_adding_2")])
    graph.run([task(0, program, blocks=25, arguments=arguments), add(1, y, x, after=[0])])
    return values


def test_the_three_kernels_of_a_mixed_task_communicate():
    graph = new_graph()
    values = mixed(graph, signals=True)
    np.testing.assert_array_equal(values, np.arange(25 * 128) + np.tile(np.repeat([1, 2], 64), 25))
    assert graph.result().findings == []


def test_a_task_that_hangs_stops_the_graph():
    graph = new_graph()
    mixed(graph, signals=False)
    result = graph.result()
    assert graph.has_stopped and len(result.trace._recording.launches) == 1
    found = {(finding.kind, finding.notes[-1]) for finding in result.findings}
    assert found == {("deadlock", "first in task 0, from graph.py:100")}


def test_the_limit_on_instructions_is_for_all_tasks_together():
    graph = new_graph(limits=Limits(instructions=20))
    x, values = tensor(graph, "x", np.zeros(64))
    graph.run([add(key, x, x, after=range(key)) for key in range(10)])  # Each has eight instructions.
    (finding,) = graph.result().findings
    assert (finding.kind, finding.message) == ("limit", "stopped after 24 instructions in 3 tasks")
    assert finding.locations[0].line == 102 and (values == 3).all()


def test_a_task_cannot_reach_a_tensor_that_it_was_not_given():
    graph = new_graph()
    x, _ = tensor(graph, "x", np.zeros(64))
    given, other = (graph.memory.allocate(name, 256, common=False).address for name in ("given", "other"))
    graph.run([task(0, leaf("add"), x, given, 1, 2, 8, 8 + (other - given) // 4 - 8)])
    assert "out-of-bounds" in [finding.kind for finding in graph.result().findings]


@pytest.mark.parametrize("overwritten", [False, True])
def test_unwritten_bytes_are_followed_through_tasks_into_a_result(overwritten):
    graph = new_graph()
    (x, _), (y, _) = (tensor(graph, name, np.zeros(64)) for name in "xy")
    fresh, middle = (graph.memory.allocate(name, 256) for name in ("fresh", "middle"))
    graph.memory.leave_unwritten(fresh)
    graph.run([add(0, fresh.address, middle.address), add(1, middle.address, y, after=[0])])
    if overwritten:
        graph.run([add(2, x, y, after=[1])])
    findings = graph.result().findings
    if overwritten:
        assert findings == []
    else:
        (finding,) = findings
        assert finding.message.startswith("256 of the 256 bytes of y come from memory that was never written")
        assert {LOAD, STORE} <= {place.line for place in finding.locations} and "at fresh[" in str(finding)


def test_a_result_that_is_partly_unwritten():
    graph = new_graph()
    x, _ = tensor(graph, "x", np.zeros(128))
    y = graph.memory.add_tensor("y", np.zeros(512, np.uint8), is_output=True)
    graph.run([add(0, x, y.address)])
    assert [finding.message for finding in graph.result().findings] == [
        "256 of the 512 bytes of y were never written, the first at offset 256"
    ]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([[], [0, 3], [1], [2]], "graph.py:101: the task graph has a cycle: task 1 waits for task 3, which waits for "
         "task 2, which waits for task 1"),
        ([[0]], "has a cycle: task 0 waits for task 0"),
        ([[(n + 1) % 30] for n in range(30)], "which waits for a chain of 21 more, which waits for task 0"),
        ([[], [7]], "graph.py:101: task 1 never becomes ready: it waits for task 7, which was not submitted"),
    ],
)  # fmt: skip
def test_a_graph_that_cannot_finish_is_refused(edges, message):
    with pytest.raises(ArgumentError, match=message):
        new_graph().run([task(key, None, after=after) for key, after in enumerate(edges)])


def test_a_graph_that_runs_nothing_has_no_result():
    graph = new_graph()
    graph.run([task(0, None)])
    assert graph.result() is None
