"""A small timed recording, written out by hand, for tests of what stores and shows recordings."""

import numpy as np

from davsim.isa.davinci.common.hardware import GM, MTE2, UB, V
from davsim.isa.model.records import ACCESS, EDGE, READ, ROW, WRITE, Kind, Op, OperandInfo
from davsim.isa.model.sites import Frame, Site
from davsim.isa.targets import load_machine
from davsim.traces.findings import Finding, Location
from davsim.traces.recording import LaunchRecord, Recording, Region, Timing

SOURCE = "copy(a, x);\nset_flag();\nwait_flag();\nvabs(a, a);  // 绝对值\n"


def pipeline(tiles=2, cores=1, file="k.cpp", source=SOURCE, kernel="k"):
    """Per tile of 100 cycles: a copy of 150 cycles, so that two are in flight; a set; its wait; 40 cycles of vabs."""
    machine = load_machine("910B3")
    count = tiles * cores
    rows = np.zeros((count, 4), ROW)
    rows["op"] = rows["site"] = range(4)
    rows["kind"] = Kind.WORK, Kind.SIGNAL, Kind.WAIT, Kind.WORK
    rows["pipe"] = MTE2, MTE2, V, V
    rows["block"] = (np.arange(count) // tiles)[:, None]
    rows["core"] = rows["block"] + 20
    rows["event"] = -1
    rows["event"][:, 1:3] = (np.arange(count) * 4 + 1)[:, None]
    rows["operand_start"] = np.arange(count)[:, None]
    rows["access_start"] = np.arange(count)[:, None] * 3 + (0, 2, 2, 2)
    rows["access_count"] = 2, 0, 0, 1
    tile = np.arange(count) % tiles
    accesses = np.zeros((count, 3), ACCESS)
    accesses["size"], accesses["count"], accesses["outer_count"] = 256, 1, 1
    accesses["space"], accesses["mode"] = (GM, UB, UB), (READ, WRITE, READ | WRITE)
    accesses["address"] = (tile % 512 * 256)[:, None] + (4096, 0, 0)
    start, end = (tile[:, None] * 100 + cycles for cycles in ((0, 150, 90, 150), (150, 150, 150, 190)))
    address = (OperandInfo("dst", "address", UB, "f16"),)
    names = {"copy": address, "set_flag": (), "wait_flag": (), "vabs": address}
    return Recording(
        rows=rows.ravel(),
        operands=accesses["address"][:, 1].copy(),
        accesses=accesses.ravel(),
        edges=np.zeros(0, EDGE),
        order=np.arange(count * 4, dtype=np.int32),
        ops=tuple(Op(name, operands, "other") for name, operands in names.items()),
        machine=machine,
        sites=tuple(Site((Frame(file, line, kernel, False),), frozenset({"branch"})) for line in range(1, 5)),
        sources={file: source},
        launches=(LaunchRecord(kernel, cores, "vector"),),
        regions=(Region("x", 4096, 512 * 256),),
        findings=[Finding("state", "warning", "odd", (Location(file, 4, "here", "vabs"),), "mend it", _rows=(3,))],
        timing=Timing(np.repeat(tile, 4), start.ravel(), end.ravel(), tiles * 100 + 90, ("a note",)),
    )
