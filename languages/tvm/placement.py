"""Gives each buffer an address in its memory."""

from collections.abc import Mapping

from davsim.languages.tvm.ir.statements import Instruction, Kernel, loops_of, paths, statements
from davsim.languages.tvm.ir.values import Buffer

_Life = tuple[int, int]
"""The first and the last statement at which a buffer holds something that is needed."""


def place(kernel: Kernel, capacities: Mapping[str, int]) -> str | None:
    """Returns what overflows, if anything does.

    Buffers share bytes only if they would not fit otherwise, since sharing needs flags and makes pipes wait.
    """
    lives = _lives(kernel)
    kernel.buffers = [buffer for buffer in kernel.buffers if buffer in lives]
    for memory in dict.fromkeys(buffer.memory for buffer in kernel.buffers):
        buffers = [buffer for buffer in kernel.buffers if buffer.memory == memory]
        needed = _pack(buffers, dict.fromkeys(buffers, (0, 0)))
        if needed > capacities[memory] and kernel.auto_sync:
            needed = _pack(sorted(buffers, key=lambda buffer: -buffer.size_bytes), lives)
        if needed > capacities[memory]:
            sizes = [f"{item.name} {item.size_bytes:,} B" for item in buffers if not item.is_scratch]
            if scratch := sum(buffer.size_bytes for buffer in buffers if buffer.is_scratch):
                sizes.append(f"temporaries {scratch:,} B")
            return (
                f"its buffers overflow {memory}, which holds {capacities[memory]:,} B: they need {needed:,} B "
                f"({', '.join(sizes)}); use smaller tiles"
            )
    return None


def _pack(buffers: list[Buffer], lives: Mapping[Buffer, _Life]) -> int:
    """Puts each in the lowest gap between the earlier ones that live at the same time. Returns the bytes used."""
    for count, buffer in enumerate(buffers):
        first, last = lives[buffer]
        rivals = [other for other in buffers[:count] if lives[other][0] <= last and first <= lives[other][1]]
        buffer.address = 0
        for other in sorted(rivals, key=lambda other: other.address):
            if buffer.address + buffer.size_bytes > other.address:
                buffer.address = max(buffer.address, other.address + other.size_bytes)
    return max(buffer.address + buffer.size_bytes for buffer in buffers)


def _lives(kernel: Kernel) -> dict[Buffer, _Life]:
    numbers = {statement: number for number, statement in enumerate(statements(kernel.body))}
    lives: dict[Buffer, _Life] = {}
    for path in paths(kernel.body):
        if not isinstance(instruction := path[-1], Instruction):
            continue
        for buffer in (access.buffer for access in (*instruction.reads, *instruction.writes)):
            first, last = lives.get(buffer, (numbers[instruction],) * 2)
            last = max(last, numbers[instruction])
            for loop in loops_of(path):
                if loop.var not in buffer.within or loop.var is buffer.turn:
                    first = min(first, numbers[loop])
                    last = max(last, *(numbers[inner] for inner in statements(loop.body)))
            lives[buffer] = first, last
    return lives
