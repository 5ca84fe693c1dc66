"""Replaces every store of a kernel with instructions."""

from copy import deepcopy
from dataclasses import replace

from davsim.isa.model.machine import Machine
from davsim.languages.tvm.ir.statements import Instruction, Kernel, statements
from davsim.languages.tvm.ir.values import CUBE_MEMORIES
from davsim.languages.tvm.selection.cube import CubeCore
from davsim.languages.tvm.selection.nests import Around, Item, Nest, gather, nests_in
from davsim.languages.tvm.selection.vector import VectorCore
from davsim.languages.tvm.selection.writer import Writer


def core_of(kernel: Kernel) -> str:
    """`cube` or `vector`."""
    on_cube = [buffer for buffer in kernel.buffers if buffer.memory in CUBE_MEMORIES]
    on_vector = [buffer for buffer in kernel.buffers if buffer.memory == "UB"]
    if on_cube and on_vector:
        raise kernel.refusal(
            "",
            f"{on_cube[0].name} is in {on_cube[0].memory} and {on_vector[0].name} in UB, which are on different cores; "
            "pass the result through global memory, and bind each stage to blockIdx.x on its own",
        )
    return "cube" if on_cube else "vector"


def selected(source: Kernel, machine: Machine, most_elements: int) -> Kernel:
    """No temporary has more than `most_elements`. `source` can be used again."""
    kernel = replace(source, names=deepcopy(source.names), buffers=list(source.buffers))
    writer, items = Writer(kernel, machine), gather(kernel, kernel.body)
    nests = list(nests_in(items))
    calls = [statement for statement in statements(kernel.body) if isinstance(statement, Instruction)]
    written = [access.buffer for call in calls for access in call.writes]
    core = CubeCore(writer, nests) if core_of(kernel) == "cube" else VectorCore(writer, nests, written, most_elements)

    def write(body: list[Item]) -> None:
        for item in body:
            if isinstance(item, Nest):
                writer.block, writer.stage = item.store.block, item.store.block or item
                core.lower(item)
            elif isinstance(item, Around):
                with writer.inside(replace(item.statement, body=[])):
                    write(item.body)
            else:
                writer.body.append(item)

    write(items)
    return replace(kernel, body=[*writer.start, *writer.body])
