"""`davsim.watch`."""

import numbers

from davsim.base.errors import ArgumentError
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.debug import operands
from davsim.sim.debug.operands import Choice, Watched
from davsim.sim.result import Result


def watch(
    result: Result, line: str | int, *, core: int | str | None = None, block: int | None = None, hit: int = 1
) -> Watched:
    """The operands of a line of the kernel, before and after it. The run is replayed, and no array is changed.

    `line` is `FILE:LINE`, or a line of the kernel's own file. `core` is a number or a name such as `cube0`; by default
    it is that of the lowest block to reach the line. `hit` counts the visits there from 1, or from -1 for the last.

    >>> seen = davsim.watch(kernel.run(x, y, z, tiling), "add.cpp:41", hit=2)
    >>> (seen.after["zLocal"] == seen.before["xLocal"] + seen.before["yLocal"]).all()
    True
    """
    if not isinstance(result, Result):
        raise ArgumentError(f"watch takes the Result of a run, not {type(result).__name__}")
    for name, number in (("block", block or 0), ("hit", hit)):
        if not isinstance(number, numbers.Integral):
            raise ArgumentError(f"{name} must be a whole number, not {number!r}")
    return operands.watch(only_launch(result), Choice(str(line), None if core is None else str(core), block, hit))


def only_launch(result: Result) -> KeptLaunch:
    if result.trace._recording.graphs or len(result._kept) > 1:
        raise ArgumentError("a task graph cannot be watched or stepped through; run one of its kernels by itself")
    if not result._kept:
        raise ArgumentError(
            "the inputs of this run were not kept, so it cannot be replayed; they are kept for a compiled kernel that "
            "runs with values, if its arrays come to at most 4 MiB or it has precision=True"
        )
    return result._kept[0]
