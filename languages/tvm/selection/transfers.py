"""Copies of rows between GM and UB."""

from davsim.languages.tvm.ir.indices import ZERO, Var
from davsim.languages.tvm.ir.values import Access
from davsim.languages.tvm.selection.writer import Span, Writer

MOST_BURSTS = 4080


def is_aligned(access: Access, row: Var | None, lane: Var | None) -> bool:
    """Whether the lanes lie side by side in UB, and each row starts a block."""
    if access.buffer.memory != "UB" or (lane and access.offset.step(lane) != 1):
        return False
    pitch, unit = access.offset.step(row), access.buffer.per_block
    return pitch is not None and pitch >= 0 and pitch % unit == 0 and access.origin((row, lane)).is_multiple(unit)


def has_separate_rows(access: Access, row: Var, lane: Var | None) -> bool:
    """Whether each row starts after the one before has ended."""
    stride = access.offset.stride(row)
    if stride is None or stride == ZERO or stride.low < 0 or lane in stride.variables:
        return False
    *leading, last = access.indices
    is_other_axis = row not in last.variables and all(lane not in index.variables for index in leading)
    return is_other_axis or stride.low > (lane.high if lane else 0)


def transfer(writer: Writer, target: Access, source: Access, rows: Span, lanes: Span) -> None:
    """The side in UB is aligned, and in GM the lanes lie side by side. A load fills up the last block of each row."""
    are_bursts = rows.axis is None or all(has_separate_rows(side, rows.axis, lanes.axis) for side in (target, source))
    if not are_bursts or rows.most > MOST_BURSTS:
        with writer.over(rows):
            transfer(writer, target, source, Span(), lanes)
        return
    size = target.buffer.element.size_bytes
    gaps = []
    for side in (source, target):
        stride = side.offset.stride(rows.axis) or ZERO
        if rows.axis is None:
            gaps.append(ZERO)
        elif side.buffer.memory == "GM":
            gaps.append((stride - lanes.count) * size)
        else:
            gaps.append(stride // side.buffer.per_block - lanes.count.ceil_div(side.buffer.per_block))
    route = "gm_to_ubuf" if target.buffer.memory == "UB" else "ubuf_to_gm"
    pointers = (side.buffer.pointer(side.origin((rows.axis, lanes.axis))) for side in (target, source))
    arguments = (*pointers, 0, rows.count, lanes.count * size, 0, 0, *gaps)
    writer.call(f"copy_{route}_align_b{8 * min(size, 4)}", *arguments, reads=[source], writes=[target])
