"""The structures that the compiled engine works on. Fields that hold addresses say what lies there."""

import numpy as np

from davsim.base.growing import GROWING
from davsim.isa.model.records import Scope
from davsim.isa.model.step import STEP

VALUES, DEFINEDNESS, EXTRA = range(3)
PLANES = 3
MAX_SPACES = 16
MAX_PIPES = 8

MARGIN_BYTES = 256 << 10
"""Private padding on each side of an array. An access that stays within it is reported, and the launch goes on."""

GRANULE_BYTES = 32
"""Definedness is summarised for this many bytes at a time."""

SMALL_BYTES = 2048
"""With values off, instructions up to this size still run, so that tiling data and polled words stay real."""

# Each core has these first-in, first-out queues.
FLAG_QUEUES = 0
"""By channel: the events of raised flags."""
REMOTE_CHANNELS = 16
REMOTE_QUEUES = 512
"""By scope and channel: signals that wait for the rest of their round, or, for Scope.REMOTE, events that arrived."""
PIPE_QUEUES = REMOTE_QUEUES + 5 * REMOTE_CHANNELS
"""By pipe: rows that were issued and cannot run yet."""
QUEUES = PIPE_QUEUES + MAX_PIPES


def holds_flags(queue: int) -> bool:
    return queue < REMOTE_QUEUES or (queue - REMOTE_QUEUES) // REMOTE_CHANNELS == Scope.REMOTE


GATES = 1024
RECENT_READS = 256
RECENT_OPERANDS = 1024


def _words(*names: str) -> list[tuple[str, object]]:
    return [(name, np.int64) for name in names]


QUEUE = np.dtype([("head", "i4"), ("tail", "i4")])
"""Indices of nodes; 0 for none."""
NODE = np.dtype([("value", "i4"), ("next", "i4")])
RECENT = np.dtype([("key", "i4"), ("start", "i4")])
"""Where operands with this hash were last stored."""
GATE = np.dtype([("full", "i4"), ("flipped_by", "i4")])

FORM = np.dtype(
    _words(
        "plan",  # 0 until compiled
        "late_plan",
        "specs",  # OPERAND[operand_count]
        "operand_count",
        "constants",
        "pipe",
        "kind",
        "returns",  # 0 nothing, 1 a value, 2 a value that its last operand records
        "routines",  # by mode, the address of ROUTINE[PLANES], or 0 until compiled; 0 if it has no routine
        "roles",  # the Role of each operand
        "pads",  # whether it sets or writes the padding register
        "steering_bits",  # see UnsetRules; 0 for none
    )
)

TAINT = np.dtype(_words("row", "floor", "filler"))
"""What a row's unset operands do to its results: the label of all of them, or `step.filler`. Kept until it runs."""

REGION = np.dtype(
    _words(
        "address",
        "size_bytes",
        # Host addresses of its first byte: in each plane, in its padded twin, and in the summary of definedness.
        *(f"plane{plane}" for plane in range(PLANES)),
        "padded",
        "summary",
        "read_only",
        "shielded",  # with values off: too large to copy, so not to be touched
        "written",
        "padding_bytes",
    )
)

CORE = np.dtype(
    _words(
        "index",
        "kind",
        "slot",  # cores that run a block together share one; -1 if the launch does not use this core
        "block",
        "registers",
        "register_rows",
        "padding_label",  # of the padding register, or labels.PADDING_REGISTER until it is set
        "capacities",  # by space
        "origins",  # by plane and space: the host address of byte 0
        "summaries",  # by space
        "queues",  # QUEUE[QUEUES]
        "pending",  # rows in its pipe queues
        "gates",  # GATE[GATES]
        "recent_reads",
        "global_writes",
        "rereads",  # in a row
        "patience",  # rereads before it yields
        "held_places",  # a bit for each place, modulo 64, whose store has been held in this block
        "has_waited",  # since its last store that was held or delayed
    )
)

FAULT = np.dtype(_words("rule", "place", "core", "row", "cause", "a", "b", "count", "cores_low", "cores_high"))

GROWING_FIELDS = ("rows", "operands", "accesses", "edges", "order", "faults", "nodes", "taints")

ENGINE = np.dtype(
    [
        ("step", STEP),
        *((name, GROWING) for name in GROWING_FIELDS),
        *_words(
            "call",  # CALL
            "forms",
            "regions",  # in order of address
            "region_count",
            "cores",
            "core_count",
            "core",  # the one that is issuing
            "block_bytes",
            "gate_bytes",
            "oversubscribed",  # more blocks than can run at once
            "free_node",
            "recent_operands",  # RECENT[RECENT_OPERANDS], by hash
            "computes",  # 0 with values off
            "track",  # the function that follows definedness; 0 if off
            "follow",  # the function that takes the scalar program's unset bits; 0 if off
            "origins",  # labels.ORIGIN, by label
            "whole_end",  # the first free label of each sort
            "partial_end",
            "row_label",  # of the unwritten bytes that the row being run reads
            "extra_scale",  # 0 with no extra plane
            "extra_context",
            "global_writes",
            "wait_sites",  # by site, a byte that is set if it may end a polling loop; 0 if none can
            "row_limit",
            "byte_limit",
            "slice_end",
            "needed_mode",  # with Status.NEEDS_CODE: -1 for the plan
            "stopped",
        ),
    ]
)
