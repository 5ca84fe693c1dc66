"""Answers model.cpp, and turns each batch of PyPTO's tasks into tasks of a graph."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from pathlib import Path

from davsim.base.errors import Error, NotModelledError
from davsim.frontend.program import Program
from davsim.hosts.pypto import outputs
from davsim.hosts.pypto.outputs import Node, Topology
from davsim.hosts.tasks.channel import Handler
from davsim.hosts.tasks.leaves import Leaf, build_leaves
from davsim.isa.model.machine import Machine
from davsim.languages.pto.checkout import PtoHeaders
from davsim.sim.tasks.graph import TaskGraph
from davsim.sim.tasks.task import Task

_FIX = (
    "the graph needs an edge from $earlier to $later\n"
    "if they are in different loops, submit_before_loop=True on the later loop orders them"
)


class Batches:
    """A batch starts when the one before it has ended."""

    def __init__(
        self,
        graph: TaskGraph,
        machine: Machine,
        headers: PtoHeaders,
        folder: Path,
        tensors: Sequence[int],
        known_leaves: dict[Hashable, Leaf],
    ) -> None:
        """`folder` is the function's output folder, and `tensors` has the address of each of its arguments."""
        self._graph, self._machine, self._headers, self._folder = graph, machine, headers, folder
        self._tensors, self._known_leaves = iter(tensors), known_leaves
        self._topology: Topology | None = None
        self._sources = outputs.find_leaves(folder)
        self._lines = outputs.python_lines(folder)
        self._programs: dict[int, Program] = {}
        self._batch, self._nodes = 0, list[Node]()
        """The one that is next to run."""
        self._sizes: Counter[int] = Counter()
        """For each function of that batch, its number of tasks."""
        self._parameters: dict[int, tuple[int, int]] = {}
        """For each, where the parameters of its first task are, and how far apart they all lie."""
        self._spill = 0
        self._last_batch: list[str] = []
        self.has_ended = False

    @property
    def has_started(self) -> bool:
        return self._topology is not None

    @property
    def handlers(self) -> dict[str, Handler]:
        return {
            "start": self._start,
            "workspace": self._workspace,
            "tensor": lambda: next(self._tensors),
            "next": self._next,
            "function": lambda number: self._sizes[int(number)],
            "parameters": self._note_parameters,
            "run": self._run,
            "end": self._end,
        }

    def _start(self) -> None:
        """PyPTO has run its control flow once already, with no cores."""
        self._topology = Topology(self._folder)

    def _workspace(self, size_bytes: str) -> int:
        allocation = self._graph.memory.allocate("workspace", int(size_bytes))
        self._graph.memory.leave_unwritten(allocation)
        return allocation.address

    def _waiting(self) -> list[int]:
        """The batches that PyPTO has built, that have not run, and that have more than hubs."""
        assert self._topology
        self._topology.catch_up()
        batches = self._topology.batches
        return [number for number, nodes in batches.items() if any(node.kind != outputs.HUB for node in nodes)]

    def _next(self) -> int:
        assert self._topology
        self._batch = min(self._waiting())
        self._nodes = self._topology.batches.pop(self._batch)
        self._sizes = Counter(node.place[0] for node in self._nodes)
        return self._batch

    def _note_parameters(self, number: str, address: str, stride_bytes: str, spill_bytes: str) -> None:
        self._parameters[int(number)] = int(address), int(stride_bytes)
        if not self._spill:
            self._spill = self._graph.memory.allocate("spill", int(spill_bytes), private=True).address

    def _run(self) -> int:
        """Returns how many of the batch's tasks PyPTO gives to its model."""
        batch, nodes = self._batch, self._nodes
        self._build({node.leaf_hash for node in nodes if node.kind != outputs.HUB} - self._programs.keys(), nodes)
        tasks = list(self._tasks(batch, nodes))
        ends = [task.key for task, node in zip(tasks, nodes, strict=True) if not node.followers]
        end = Task(key=f"the end of batch {batch}", name=f"the end of batch {batch}", after=ends, is_wait=True)
        self._graph.run([*tasks, end])
        self._last_batch = [end.name]
        return sum(node.kind != outputs.HUB for node in nodes)

    def _build(self, hashes: set[int], nodes: Sequence[Node]) -> None:
        if any(node.kind not in (outputs.VECTOR, outputs.CUBE, outputs.HUB) for node in nodes):
            raise NotModelledError("the function has tasks for the AI CPU, as for communication; they are not modelled")
        if missing := hashes - self._sources.keys():
            raise Error(
                f"{self._folder}: PyPTO wrote no C++ for its leaf {min(missing)}; was it compiled before use_npu?"
            )
        leaves = {key: outputs.leaf_at(self._sources[key], self._known_leaves) for key in sorted(hashes)}
        programs = build_leaves(leaves.values(), self._machine, self._headers)
        self._programs |= {key: programs[leaf] for key, leaf in leaves.items()}

    def _tasks(self, batch: int, nodes: Sequence[Node]) -> Iterator[Task]:
        """They are numbered as in PyPTO's own traces: by batch, stitched function and place."""
        keys = {node.number: "-".join(map(str, (batch, *node.place))) for node in nodes}
        awaited = defaultdict(list)
        for node in nodes:
            for follower in node.followers:
                awaited[follower].append(keys[node.number])
        for node in nodes:
            key, after, (function, place) = keys[node.number], awaited[node.number] or self._last_batch, node.place
            if node.kind == outputs.HUB:
                yield Task(key=key, name=f"task {key} (a hub)", after=after)
                continue
            program, (first, stride_bytes) = self._programs[node.leaf_hash], self._parameters[function]
            arguments = partial(self._arguments, first + place * stride_bytes)
            name = f"task {key} ({program.main.kernel.name})"
            lines = self._lines.get(node.leaf_hash, ())
            yield Task(key=key, name=name, after=after, program=program, arguments=arguments, lines=lines, fix=_FIX)

    def _arguments(self, parameters: int, _block: int, _place: int) -> tuple[int, ...]:
        """The last two are for communication and for static shapes."""
        return parameters, self._spill, 0, 0

    def _end(self) -> None:
        if waiting := self._waiting():
            raise Error(f"{self._folder}: the tasks of batch {waiting[0]} in dyn_topo.txt never became ready")
        self.has_ended = True
