"""Answers runtime.cpp, and turns what an orchestration submits into tasks of a graph."""

from functools import cache
from pathlib import Path

from davsim.base.errors import ArgumentError
from davsim.base.files import read_text
from davsim.frontend.program import Program, combine
from davsim.hosts.simpler.scene import Scene
from davsim.hosts.tasks.channel import Handler, numbers
from davsim.isa.model.records import READ, WRITE
from davsim.sim.tasks.graph import TaskGraph
from davsim.sim.tasks.task import Task
from davsim.traces.findings import Finding, Location
from davsim.traces.recording import Touch

_SLOTS = ("cube", "vector", "vector")
_FIX = (
    "give the arguments of $later an add_dep, or a set_dependencies, with the task_id() of $earlier\n"
    "outside a manual scope, simpler adds edges from a tensor's creator, and from its declared writers to add_input\n"
    "and add_inout; it adds none from a reader, and none to add_output"
)
_FIX_FOR_A_WAIT = (
    "have $earlier take the tensor with add_inout, outside a manual scope, so that the orchestration waits for it"
)


class Requests:
    def __init__(self, graph: TaskGraph, scene: Scene) -> None:
        self._graph, self._scene = graph, scene
        self._last_wait: list[str] = []
        """All that the orchestration submits comes after the last thing that it waited for."""
        self._wait_count = 0
        self._predicate: tuple[Touch, ...] = ()
        self._lines_of = cache(lambda file: read_text(file).splitlines() if Path(file).is_file() else [])
        self.last_line: tuple[Location, ...] = ()
        self.has_started = self.has_ended = False

    @property
    def handlers(self) -> dict[str, Handler]:
        return {
            "start": self._start,
            "output": self._output,
            "predicate": self._note_predicate,
            "submit": self._submit,
            "access": self._access,
            "released": self._released,
            "stop": self._stop,
            "end": self._end,
        }

    def _at(self, file: str, line: str, note: str = "") -> tuple[Location, ...]:
        text = "".join(self._lines_of(file)[int(line) - 1 : int(line)])
        self.last_line = (Location(file, int(line), note, text),) if file else ()
        return self.last_line

    def _start(self, has_entry: str) -> None:
        if not int(has_entry):
            raise ArgumentError(f'{self._scene.source} has no extern "C" function {self._scene.entry}')
        self.has_started = True

    def _end(self) -> None:
        self.has_ended = True

    def _stop(self, file: str, line: str, kind: str, message: str) -> None:
        self._graph.report(Finding(kind, "error", message.strip(), self._at(file, line)), stops=True)

    def _output(self, task: str, index: str, size_bytes: str, is_filled: str) -> int:
        allocation = self._graph.memory.allocate(f"task{task}.out{index}", int(size_bytes), common=False)
        if not int(is_filled):
            self._graph.memory.leave_unwritten(allocation)
        return allocation.address

    def _released(self, file: str, line: str, address: str) -> None:
        holder = self._graph.memory.holder(int(address))
        name = holder.name if holder else "a tensor"
        message = f"{name} is used after its scope has ended, when simpler may reuse its memory"
        fix = "create it in the outer scope, as with alloc_tensors"
        self._graph.report(Finding("out-of-bounds", "error", message, self._at(file, line), fix))

    def _note_predicate(self, file: str, line: str, address: str, size_bytes: str) -> None:
        self._predicate = (Touch(READ, int(address), int(size_bytes)),)
        self._touch(self._predicate[0], "a predicate", self._at(file, line))

    def _submit(
        self,
        file: str,
        line: str,
        key: str,
        role: str,
        kernels: str,
        blocks: str,
        earlier: str,
        addresses: str,
        dispatches: str,
        stride_bytes: str,
    ) -> None:
        """`dispatches` is the address of the arguments for each block and slot."""
        lines = self._at(file, line, "submitted here")
        slots = {slot: number for slot, number in enumerate(numbers(kernels)) if number >= 0}
        programs = [self._kernel(slot, number, lines[0]) for slot, number in slots.items()]
        names = "+".join(dict.fromkeys(program.main.kernel.name for program in programs))
        first, stride, used = int(dispatches), int(stride_bytes), list(slots)
        task = Task(
            key=int(key),
            name=f"task {key} ({names or role})",
            after=[*numbers(earlier), *self._last_wait],
            program=combine(programs) if role == "task" else None,
            blocks=int(blocks),
            arguments=lambda block, place: [first + (block * len(_SLOTS) + used[place]) * stride],
            addresses=numbers(addresses),
            lines=lines,
            touches=self._predicate,
            is_wait=role == "allocation",
            fix=_FIX,
        )
        self._predicate = ()
        self._graph.run([task])

    def _kernel(self, slot: int, number: int, line: Location) -> Program:
        program = self._scene.kernels.get(number)
        if program is None or program.core != _SLOTS[slot]:
            raise ArgumentError(
                f"{line.file}:{line.line}: the scene has no {_SLOTS[slot]} kernel with the func_id {number}"
            )
        return program

    def _access(self, file: str, line: str, address: str, size_bytes: str, writes: str, earlier: str) -> None:
        touch = Touch(WRITE if int(writes) else READ, int(address), int(size_bytes))
        lines = self._at(file, line, "write" if int(writes) else "read")
        self._touch(touch, "the orchestration", lines)
        self._wait_count += 1
        key, after = f"wait {self._wait_count}", [*numbers(earlier), *self._last_wait]
        name, fix = "the orchestration", _FIX_FOR_A_WAIT
        self._graph.run([Task(key=key, name=name, after=after, lines=lines, touches=(touch,), is_wait=True, fix=fix)])
        self._last_wait = [key]

    def _touch(self, touch: Touch, who: str, lines: tuple[Location, ...]) -> None:
        holder = self._graph.memory.holder(touch.address)
        start = touch.address - holder.address if holder else 0
        if holder is None or start + touch.size_bytes > len(holder.data):
            self._graph.report(
                Finding("out-of-bounds", "error", f"{who} indexes outside its tensor", lines), stops=True
            )
        elif touch.mode == WRITE:
            holder.mark(start, start + touch.size_bytes, defined=True)
        elif not holder.is_defined(start, start + touch.size_bytes):
            message = f"{who} reads {holder.name} at offset {start}, which holds no defined value"
            self._graph.report(Finding("uninitialized", "error", message, lines))
