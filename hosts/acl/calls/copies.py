"""The calls that copy, fill and prefetch memory.

A blocking call waits for no stream. An asynchronous copy of host memory that is not page-locked takes its turn on the
stream, and returns only when it is done.
"""

from enum import IntEnum

from davsim.hosts.acl.memory import Span, is_on_device
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.hosts.acl.streams import Stream
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Rows

_PREFETCH = 0
_MOST_WIDTH_BYTES, _MOST_ROWS = 5_000_000, 5 << 20
_FILLED_AT_ONCE_BYTES = 1 << 20

HANDLERS = Handlers()
serves = HANDLERS.serves


class Kind(IntEnum):
    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3
    DEFAULT = 4
    HOST_TO_BUF_TO_DEVICE = 5
    INNER_DEVICE_TO_DEVICE = 6


_SAME_DIRECTION = {Kind.HOST_TO_BUF_TO_DEVICE: Kind.HOST_TO_DEVICE, Kind.INNER_DEVICE_TO_DEVICE: Kind.DEVICE_TO_DEVICE}


def _direction(to: int, origin: int) -> Kind:
    if is_on_device(origin):
        return Kind.DEVICE_TO_DEVICE if is_on_device(to) else Kind.DEVICE_TO_HOST
    return Kind.HOST_TO_DEVICE if is_on_device(to) else Kind.HOST_TO_HOST


def _require_room(runtime: Runtime, room_bytes: int, size_bytes: int) -> None:
    if size_bytes > room_bytes >= 0:
        what = f"writes {size_bytes} B, and is told that {room_bytes} B fit"
        raise runtime.misuse.refuse("out-of-bounds", what, code=Code.INVALID_ARGUMENT)


def _is_pageable(runtime: Runtime, address: int) -> bool:
    return not is_on_device(address) and runtime.memory.block_at(address) is None


def _queue(runtime: Runtime, stream: Stream | None, *touched: tuple[int, Span]) -> None:
    """Gives the call its place among the device's work, and checks it against the rest."""
    if any(span.allocation for _, span in touched):
        runtime.contexts.required()
    runtime.races.check_call(stream, *((mode, span.rows) for mode, span in touched))
    for mode, span in touched:
        if stream and span.block is None:
            runtime.streams.wait_for(stream.latest)
        elif stream and not span.allocation and runtime.races.checks:
            runtime.watch(mode, span.rows, stream.latest)


@serves("aclrtCmoAsync")
def maintain_cache(runtime: Runtime, address: int, size_bytes: int, operation: int, stream: int) -> None:
    """L2 holds no values of its own, and each launch is timed from the state of it that the user chose."""
    if operation != _PREFETCH:
        raise runtime.misuse.refuse("bad-operand", "supports only ACL_RT_CMO_TYPE_PREFETCH", code=Code.NOT_SUPPORTED)
    runtime.memory.view(address, size_bytes, "the prefetch")
    runtime.captures.submit(runtime.contexts.own_stream(stream), runtime.streams.advance)


# Fills


@serves("aclrtMemset", "rtMemset")
def fill_now(runtime: Runtime, to: int, room_bytes: int, value: int, size_bytes: int) -> None:
    _require_room(runtime, room_bytes, size_bytes)
    runtime.captures.refuse_blocking(None)
    _fill(runtime, Rows(to, size_bytes), value % 256, None)


@serves("aclrtMemsetAsync")
def fill_later(runtime: Runtime, to: int, room_bytes: int, value: int, size_bytes: int, stream: int) -> None:
    _require_room(runtime, room_bytes, size_bytes)
    if to and size_bytes and _is_pageable(runtime, to):
        what = "is given host memory that is not page-locked"
        raise runtime.misuse.refuse("bad-operand", what, fix="allocate it with aclrtMallocHost")
    on_stream = runtime.contexts.own_stream(stream)
    runtime.captures.submit(on_stream, lambda on: _fill(runtime, Rows(to, size_bytes), value % 256, on))


def _fill(runtime: Runtime, rows: Rows, byte: int, stream: Stream | None) -> None:
    if not rows.width_bytes:
        return
    target = runtime.memory.span(rows, "writes")
    _queue(runtime, stream, (WRITE, target))
    if target.data is not None:
        target.data[:] = byte
        runtime.memory.mark_written(target)
        return
    for done in range(0, target.rows.width_bytes, _FILLED_AT_ONCE_BYTES):
        size_bytes = min(target.rows.width_bytes - done, _FILLED_AT_ONCE_BYTES)
        runtime.process.write(rows.address + done, bytes([byte]) * size_bytes)


# Copies


@serves("aclrtMemcpy", "rtMemcpy")
def copy_now(runtime: Runtime, to: int, room_bytes: int, origin: int, size_bytes: int, kind: int) -> None:
    _require_room(runtime, room_bytes, size_bytes)
    _submit(runtime, Rows(to, size_bytes), Rows(origin, size_bytes), kind, None)


@serves("aclrtMemcpyAsync")
def copy_later(
    runtime: Runtime, to: int, room_bytes: int, origin: int, size_bytes: int, kind: int, stream: int
) -> None:
    _require_room(runtime, room_bytes, size_bytes)
    is_within_host = kind == Kind.HOST_TO_HOST or (kind == Kind.DEFAULT and _direction(to, origin) == Kind.HOST_TO_HOST)
    if is_within_host and size_bytes:
        what = "cannot copy within the host"
        raise runtime.misuse.refuse("bad-operand", what, fix="use aclrtMemcpy", code=Code.NOT_SUPPORTED)
    _submit(runtime, Rows(to, size_bytes), Rows(origin, size_bytes), kind, runtime.contexts.own_stream(stream))


@serves("aclrtMemcpy2d")
def copy_rows_now(
    runtime: Runtime, to: int, to_pitch: int, origin: int, pitch: int, width: int, height: int, kind: int
) -> None:
    target, source = Rows(to, width, to_pitch, height), Rows(origin, width, pitch, height)
    _require_rows(runtime, target, source, kind, (Kind.HOST_TO_HOST, Kind.DEVICE_TO_DEVICE))
    _submit(runtime, target, source, kind, None)


@serves("aclrtMemcpy2dAsync")
def copy_rows_later(
    runtime: Runtime, to: int, to_pitch: int, origin: int, pitch: int, width: int, height: int, kind: int, stream: int
) -> None:
    target, source = Rows(to, width, to_pitch, height), Rows(origin, width, pitch, height)
    _require_rows(runtime, target, source, kind, (Kind.HOST_TO_HOST,))
    if width > _MOST_WIDTH_BYTES or height > _MOST_ROWS:
        what = f"is given {height:,} rows of {width:,} B, and takes up to {_MOST_ROWS:,} of {_MOST_WIDTH_BYTES:,} B"
        raise runtime.misuse.refuse("bad-operand", what, code=Code.INVALID_ARGUMENT)
    _submit(runtime, target, source, kind, runtime.contexts.own_stream(stream))


def _require_rows(runtime: Runtime, target: Rows, source: Rows, kind: int, ruled_out: tuple[Kind, ...]) -> None:
    _require_room(runtime, target.pitch_bytes, target.width_bytes)
    if source.width_bytes > source.pitch_bytes:
        what = f"reads rows of {source.width_bytes} B that start only {source.pitch_bytes} B apart"
        raise runtime.misuse.refuse("bad-operand", what, code=Code.INVALID_ARGUMENT)
    for direction in ruled_out:
        if direction in (kind, _direction(target.address, source.address)):
            raise runtime.misuse.refuse("bad-operand", f"does not copy {direction.name}", code=Code.INVALID_ARGUMENT)


def _submit(runtime: Runtime, target: Rows, source: Rows, kind: int, stream: Stream | None) -> None:
    if not target.width_bytes or not target.height:
        return
    # The runtime takes the source of such a copy into a buffer of its own before it returns.
    is_buffered = kind == Kind.HOST_TO_BUF_TO_DEVICE
    is_pageable = _is_pageable(runtime, target.address) or _is_pageable(runtime, source.address)
    if stream is None or (is_pageable and not is_buffered):
        runtime.captures.refuse_blocking(stream)
    if stream is None:
        _copy(runtime, target, source, None, is_buffered=False)
    elif is_buffered and runtime.captures.model_of(stream):
        raise runtime.not_modelled("ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE in a capture")
    else:
        runtime.captures.submit(stream, lambda on: _copy(runtime, target, source, on, is_buffered=is_buffered))
    told, actual = Kind(kind) if kind in list(Kind) else Kind.DEFAULT, _direction(target.address, source.address)
    if _SAME_DIRECTION.get(told, told) not in (actual, Kind.DEFAULT):
        # Recent runtimes go by the addresses, and older ones by the kind.
        message = f"{runtime.misuse.call.name} is told {told.name}, and its pointers are {actual.name}"
        runtime.misuse.report("bad-operand", "warning", message)


def _copy(runtime: Runtime, to: Rows, origin: Rows, stream: Stream | None, *, is_buffered: bool) -> None:
    target, source = _cut_alike(runtime.memory.span(to, "writes"), runtime.memory.span(origin, "reads"))
    if not target.rows.extent_bytes:
        return
    if is_buffered:
        _queue(runtime, None, (READ, source))
        _queue(runtime, stream, (WRITE, target))
    else:
        _queue(runtime, stream, (READ, source), (WRITE, target))
    process, misuse, to_data, from_data = runtime.process, runtime.misuse, target.data, source.data
    runtime.note_overwrite(range(to.address, to.address + target.rows.extent_bytes))
    if to_data is not None and from_data is not None:
        to_data[:] = from_data
        runtime.unwritten.note_copy(target, source)
    elif to_data is not None:
        for start, row in zip(source.rows.starts(), to_data, strict=True):
            process.read_into(start, row.data)
        runtime.memory.mark_written(target)
    elif from_data is not None:
        for start, row in zip(target.rows.starts(), from_data, strict=True):
            process.write(start, row.data)
        here = misuse.locate(misuse.call, "copied to the host")
        runtime.unwritten.judge(
            source, f"{misuse.call.name} copies back", here, target.rows.address if target.rows.height == 1 else 0
        )
    else:
        process.write(to.address, process.read(origin.address, target.rows.width_bytes))


def _cut_alike(target: Span, source: Span) -> tuple[Span, Span]:
    """To the part that lies within both allocations."""
    width_bytes = min(target.rows.width_bytes, source.rows.width_bytes)
    height = min(target.rows.height, source.rows.height)
    to, origin = (span.rows._replace(width_bytes=width_bytes, height=height) for span in (target, source))
    return Span(to, target.block), Span(origin, source.block)
