"""When an issued instruction runs: at once, unless its pipe is held by a wait or a gate. Then it queues.

So rows run in program order wherever flags allow, and a wait may come before its signal. Flags are counters here: a run
goes on past one that is set twice, and the checker reports it.
"""

import numpy as np

from davsim.base.growing import extend
from davsim.base.jit import inlined, native
from davsim.base.raw import Record, pointer, record
from davsim.isa.model.calls import Status
from davsim.isa.model.records import (
    EDGE,
    GATE_EMPTY,
    GATE_FLIP,
    GATE_FULL,
    GLOBAL_SPACE,
    ROW,
    WRITE,
    EdgeKind,
    Kind,
    Scope,
)
from davsim.sim.engine.execute import access_at, execute
from davsim.sim.engine.state import (
    CORE,
    FLAG_QUEUES,
    GATE,
    GATES,
    MAX_PIPES,
    NODE,
    PIPE_QUEUES,
    QUEUE,
    REMOTE_CHANNELS,
    REMOTE_QUEUES,
)

_SIGNAL_BYTES = 512


@inlined
def queue_at(core: Record, number: int) -> Record:
    return record(core.queues, QUEUE, number)


@inlined
def _flag_queue(core: Record, scope: int, channel: int) -> Record:
    return queue_at(
        core, FLAG_QUEUES + channel if scope == Scope.CORE else REMOTE_QUEUES + scope * REMOTE_CHANNELS + channel
    )


@native
def push(engine: Record, queue: Record, value: int) -> None:
    index = engine.free_node
    if index:
        engine.free_node = record(engine.nodes.data, NODE, index).next
    elif extend(engine.nodes, 2 if engine.nodes.count == 0 else 1) < 0:  # Node 0 stands for none.
        return
    else:
        index = engine.nodes.count - 1
    node = record(engine.nodes.data, NODE, index)
    node.value, node.next = value, 0
    if queue.head:
        record(engine.nodes.data, NODE, queue.tail).next = index
    else:
        queue.head = index
    queue.tail = index


@native
def _pop(engine: Record, queue: Record) -> int:
    index = queue.head
    node = record(engine.nodes.data, NODE, index)
    queue.head, node.next, engine.free_node = node.next, engine.free_node, index
    return int(np.int64(node.value))


@native
def _takes_part(core: Record, other: Record, scope: int, same_kind: bool) -> bool:
    return bool(
        (other.kind == core.kind) == same_kind
        and (other.slot >= 0 if scope == Scope.PEERS else other.slot == core.slot)
    )


@native
def _signal_remote(engine: Record, core: Record, index: int) -> None:
    """Completes a round if every core that takes part has now signalled."""
    scope, channel = record(engine.rows.data, ROW, index).scope, record(engine.rows.data, ROW, index).channel
    push(engine, _flag_queue(core, scope, channel), index)
    if scope == Scope.PEERS and engine.oversubscribed:
        return  # Blocks that have no core yet will never arrive.
    for number in range(engine.core_count):
        other = record(engine.cores, CORE, number)
        if _takes_part(core, other, scope, True) and _flag_queue(other, scope, channel).head == 0:
            return
    event = -1
    for number in range(engine.core_count):
        other = record(engine.cores, CORE, number)
        if _takes_part(core, other, scope, True):
            signal = _pop(engine, _flag_queue(other, scope, channel))
            event = signal if event < 0 else event
            record(engine.rows.data, ROW, signal).event = event
    for number in range(engine.core_count):
        other = record(engine.cores, CORE, number)
        if _takes_part(core, other, scope, scope != Scope.PARTNERS):
            push(engine, _flag_queue(other, Scope.REMOTE, channel), event)


@native
def _add_edge(engine: Record, source: int, target: int) -> None:
    if engine.edges.count:
        last = record(engine.edges.data, EDGE, engine.edges.count - 1)
        if last.source == source and last.target == target:
            return
    index = extend(engine.edges, 1)
    if index >= 0:
        edge = record(engine.edges.data, EDGE, index)
        edge.source, edge.target, edge.kind = source, target, EdgeKind.GATE


@native
def _visit_gates(engine: Record, core: Record, index: int, access: Record, passing: bool) -> bool:
    """Whether all the gates of an access are open. With `passing`, goes through them."""
    awaited = 1 if access.mode & GATE_FULL else 0
    for run in range(np.int64(access.count) * access.outer_count):
        start = access.address + run % access.count * access.stride + run // access.count * access.outer_stride
        for number in range(
            max(start // engine.gate_bytes, 0), min((start + access.size - 1) // engine.gate_bytes + 1, GATES)
        ):
            gate = record(core.gates, GATE, number)
            if not passing and gate.full != awaited:
                return False
            if passing and 0 <= gate.flipped_by != index:
                _add_edge(engine, gate.flipped_by, index)
            if passing and access.mode & GATE_FLIP:
                gate.full, gate.flipped_by = 1 - awaited, index
    return True


@native
def _pass_gates(engine: Record, core: Record, index: int) -> bool:
    row = record(engine.rows.data, ROW, index)
    for passing in (False, True):
        for number in range(row.access_start, row.access_start + row.access_count):
            access = access_at(engine, number)
            if access.mode & (GATE_EMPTY | GATE_FULL) and not _visit_gates(engine, core, index, access, passing):
                return False
    return True


@native
def _attempt(engine: Record, core: Record, index: int, others_pending: int) -> bool:
    """Runs the row at the head of its pipe, if it can run."""
    row = record(engine.rows.data, ROW, index)
    if row.kind == Kind.WORK:
        if not _pass_gates(engine, core, index):
            return False
        execute(engine, core, index)
    elif row.kind == Kind.WAIT:
        if _flag_queue(core, row.scope, row.channel).head == 0:
            return False
        row.event = _pop(engine, _flag_queue(core, row.scope, row.channel))
    elif row.kind == Kind.SIGNAL and row.scope == Scope.CORE:
        row.event = index
        push(engine, _flag_queue(core, row.scope, row.channel), index)
    elif row.kind == Kind.SIGNAL:
        _signal_remote(engine, core, index)
    elif row.kind == Kind.FENCE and others_pending:
        return False
    if not engine.stopped and extend(engine.order, 1) >= 0:
        pointer(engine.order.data, np.int32)[engine.order.count - 1] = index
    return True


@native
def drain(engine: Record, core: Record) -> None:
    """Runs queued rows, earliest first, until none can run."""
    engine.step.cause, held = -1, 0
    while not engine.stopped:
        pipe, index = -1, engine.rows.count
        for candidate in range(MAX_PIPES):
            head = queue_at(core, PIPE_QUEUES + candidate).head
            if head and not held >> candidate & 1 and record(engine.nodes.data, NODE, head).value < index:
                pipe, index = candidate, record(engine.nodes.data, NODE, head).value
        if pipe < 0:
            return
        if _attempt(engine, core, index, core.pending - 1):
            _pop(engine, queue_at(core, PIPE_QUEUES + pipe))
            core.pending, held = core.pending - 1, 0
        else:
            held |= 1 << pipe


@native
def turn_for(engine: Record, core: Record, index: int, site: int) -> int:
    """HELD or DELAYED for a store that a polling loop may wait for (see `scheduler`), and otherwise PROCEED."""
    row, stored = record(engine.rows.data, ROW, index), 0
    for number in range(row.access_start, row.access_start + row.access_count):
        access = access_at(engine, number)
        if access.space == GLOBAL_SPACE and access.mode & WRITE:
            stored += np.int64(access.size) * access.count * access.outer_count
    if not 0 < stored <= _SIGNAL_BYTES:
        core.has_waited |= pointer(engine.wait_sites, np.uint8)[site]
        return Status.PROCEED.value
    place, has_waited = 1 << (row.site & 63), core.has_waited
    is_first = core.held_places & place == 0
    core.held_places, core.has_waited = core.held_places | place, 0
    return Status.HELD.value if is_first else Status.DELAYED.value if has_waited else Status.PROCEED.value


@native
def enqueue(engine: Record, core: Record, index: int) -> None:
    push(engine, queue_at(core, PIPE_QUEUES + record(engine.rows.data, ROW, index).pipe), index)
    core.pending += 1


@native
def dispatch(engine: Record, core: Record, index: int) -> None:
    queue = queue_at(core, PIPE_QUEUES + record(engine.rows.data, ROW, index).pipe)
    if queue.head or not _attempt(engine, core, index, core.pending):
        enqueue(engine, core, index)
    elif core.pending:
        drain(engine, core)
