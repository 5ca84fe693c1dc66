"""What the vendor's profiler measured for a kernel: `op_summary*.csv`, `OpBasicInfo.csv` or `PipeUtilization.csv`."""

import statistics
from collections.abc import Sequence

from davsim.base.errors import FileError, suggest
from davsim.base.files import PathLike
from davsim.isa.davinci.calibration.tables import Line, read_table
from davsim.isa.davinci.common.hardware import FIX, MTE1, MTE2, MTE3, M, S, V

TASK = "Task Duration(us)"
_PIPES = {"mac": M, "cube": M, "vec": V, "scalar": S, "mte1": MTE1, "mte2": MTE2, "mte3": MTE3, "fixpipe": FIX}
PIPE_COLUMNS = {
    f"{prefix}_{name}_time(us)": (core, pipe)
    for prefix, core in (("aic", "cube"), ("aiv", "vector"))
    for name, pipe in _PIPES.items()
}


def read_profile(path: PathLike, kernel: str, block_dim: int) -> dict[str, float]:
    """Microseconds by column: the median over a kernel's launches, or the mean over the cores of one launch."""
    lines = read_table(path, (TASK, *PIPE_COLUMNS), "a table from the profiler")
    per_core = bool(lines and lines[0].text("block_id"))
    average = statistics.fmean if per_core else statistics.median
    if not per_core:
        lines = _launches_of(path, lines, kernel, block_dim)
    numbers = {column: [line.number(column) for line in lines] for column in (TASK, *PIPE_COLUMNS)}
    times = {column: average(given) for column, found in numbers.items() if (given := [n for n in found if n])}
    if not times:
        raise FileError(f"{path}: it gives no time for {kernel}")
    return times


def _launches_of(path: PathLike, lines: Sequence[Line], kernel: str, block_dim: int) -> list[Line]:
    """The profiler's name may be mangled, or have a tiling key and the kind of core after it."""
    names = dict.fromkeys(line.text("Op Name") for line in lines)
    matches = [name for name in names if name == kernel] or [name for name in names if kernel in name]
    if len(matches) > 1:
        raise FileError(f"{path}: {matches[0]!r} and {matches[1]!r} both look like {kernel}; keep the rows of one")
    if not matches and any(names):
        raise FileError(f"{path}: no row has the Op Name {kernel!r}; {suggest(kernel, list(names)[:200])}")
    named = [line for line in lines if not matches or line.text("Op Name") == matches[0]]
    sized = [line for line in named if (line.number("Block Dim") or line.number("Block Num")) in (None, block_dim)]
    if named and not sized:
        raise FileError(f"{path}: no launch of {kernel} has {block_dim} blocks, as the trace has")
    if len({line.text("Input Shapes") for line in sized}) > 1:
        raise FileError(f"{path}: {kernel} ran on several shapes; keep the rows of the shape that the trace has")
    return sized
