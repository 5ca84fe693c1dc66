import random
import shutil

import pytest

from davsim._interop import vendor_dump
from davsim.base.errors import FileError
from davsim.isa.davinci.common.hardware import GM, UB
from davsim.isa.model.records import READ, WRITE, Kind
from davsim.sim.check import check
from davsim.traces.stored import hdf5
from davsim.traces.stored.validation import validate
from support import shared

SCALAR = ("SCALAR", "ADD_IMM  dtype:S64, XD:X1=0x1, XN:X1=0, IMM:0x1,")
JUMP = ("FLOWCTRL", "JUMPCMP  XN:X1=0x1,")
LOAD = ("MTE2", "MOV_OUT_TO_UB  Src:OUT, Dst:UB, XD:X14=0x2000, XN:X11=0x500000, XM:X15=0x80010,  id: 4")
ADD = ("VEC", "VADD  XD:X2=0x4000, XN:X12=0, XM:X13=0x2000, XT:X15=0x100080808010101, Dtype:F32, Id:308")
STORE = ("MTE3", "MOV_UB_TO_OUT  Src:UB, Dst:OUT, XD:X1=0x500000, XN:X2=0x4000, XM:X3=0x80010,  id: 5")


def set_flag(source, target):
    return source, f"SET_FLAG  PIPE:{source}, TRIGGER PIPE:{target}, FLAG ID:0, "


def wait_flag(source, target):
    return target, f"WAIT_FLAG  PIPE:{source}, TRIGGER PIPE:{target}, FLAG ID:0, "


def flag(source, target):
    return [set_flag(source, target), wait_flag(source, target)]


def write(folder, program, core="core0.veccore0", path=None, lag=None, finished=None):
    """`path` lists the instructions as they ran, and `lag` delays pipes. The lines come out shuffled."""
    folder.mkdir(exist_ok=True)
    path = list(range(len(program)) if path is None else path)
    for log, duration, count in (("instr_popped_log", 0, None), ("instr_log", 5, finished)):
        lines = [
            f"[info] [{100 + 10 * step + duration + (lag or {}).get(program[index][0], 0):08}] "
            f"(PC: {0x10000000 + 4 * index:#x}) {program[index][0]:<8} : (Binary: 0x40a01000) {program[index][1]}\n"
            for step, index in enumerate(path[:count])
        ]
        random.Random(0).shuffle(lines)
        (folder / f"{core}.{log}.dump").write_text("".join(lines))
    return folder


def load(folder):
    recording = vendor_dump.load(folder)
    validate(recording)
    return recording


def kinds(folder):
    return [(finding.kind, finding.severity) for finding in check(load(folder))]


def touched(recording, row):
    return {
        (
            int(a["space"]),
            int(a["mode"]) & (READ | WRITE),
            int(a["address"]),
            int(a["size"]),
            int(a["count"]),
            int(a["stride"]),
        )
        for a in recording.footprint(row)
    }


def test_the_910b_sample():
    recording = load(shared("formats/mulan-psl-2/dump_910b"))
    assert len(recording.rows) == 12 and check(recording) == []
    (signal,), (wait,) = ((recording.rows["kind"] == kind).nonzero()[0] for kind in (Kind.SIGNAL, Kind.WAIT))
    assert recording.rows["event"][wait] == signal
    assert (recording.timing.start[wait], recording.timing.end[wait]) == (11416 - 11035, 11691 - 11035)
    assert recording.notes[0] == "0 of 12 instructions could not be decoded"
    assert "cut short in the middle of line 12" in recording.gaps[0]


def test_the_sample_of_mixed_dialects():
    recording = load(shared("formats/mulan-psl-2/dump_mixed_dialects"))
    assert check(recording) == []
    assert "1 of 7 instructions could not be decoded" in recording.notes[0] and "DMA_MOV 1" in recording.notes[0]


def test_a_missing_flag_is_a_race_that_names_the_lines_of_the_dump(tmp_path):
    assert kinds(write(tmp_path, [LOAD, *flag("MTE2", "VEC"), ADD, *flag("VEC", "MTE3"), STORE])) == []
    hdf5.save(load(write(tmp_path, [LOAD, ADD, *flag("VEC", "MTE3")])), tmp_path / "t.h5")
    (race,) = check(hdf5.load(tmp_path / "t.h5"))
    assert (race.kind, race.severity) == ("race", "error") and "UB[0x2000:0x2100]" in race.message
    for place, name in zip(race.locations, ("MOV_OUT_TO_UB", "VADD"), strict=True):
        assert name in place.text and name in (tmp_path / place.file).read_text().split("\n")[place.line - 1]


def test_flags_that_do_not_pair(tmp_path):
    raised, lowered = flag("MTE2", "VEC")
    assert kinds(write(tmp_path, [SCALAR, raised])) == [("flag", "error")]
    assert kinds(write(tmp_path, [SCALAR, lowered])) == [("flag", "error")]
    assert kinds(write(tmp_path, [SCALAR, lowered], finished=1)) == [("deadlock", "error")]
    assert kinds(write(tmp_path, [raised, raised, lowered, lowered])) == [("flag", "error")]


def test_program_order_is_rebuilt_when_pipes_lag_in_a_loop(tmp_path):
    body = [wait_flag("VEC", "MTE2"), LOAD, SCALAR, *flag("MTE2", "VEC"), ADD, set_flag("VEC", "MTE2"), JUMP]
    program = [SCALAR, set_flag("VEC", "MTE2"), SCALAR, *body, wait_flag("VEC", "MTE2"), SCALAR]
    path = [0, 1, 2, *list(range(3, 11)) * 3, 11, 12]
    recording = load(write(tmp_path, program, path=path, lag={"MTE2": 500, "VEC": 900}))
    addresses = [int(recording.sites[site].frames[0].function, 16) for site in recording.rows["site"]]
    assert addresses == [0x10000000 + 4 * index for index in path]


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (
            [("MTE2", "MOV_OUT_TO_UB  Src:OUT, Dst:UB, XD:X1=0x40, XN:X2=0x9000, XM:X3=0x1000300020040")],
            {(UB, WRITE, 0x40, 64, 4, 96), (GM, READ, 0x9000, 64, 4, 160)},
        ),
        (
            [
                (
                    "MTE2",
                    "mov_out_to_ub(xd:0, xn:1, xm:2, xdValue:0x20, xnValue:0x9000, xmValue:0x10010), instr ID is: 1",
                )
            ],
            {(UB, WRITE, 0x20, 32, 1, 0), (GM, READ, 0x9000, 32, 1, 0)},
        ),
        (
            [
                (
                    "MTE3",
                    "MOV_SRC_TO_DST_ALIGN  Src:UB, Dst:OUT, XD:X1=0x9000, XN:X2=0, "
                    "XM:X3=0xa0020, XT:X4=0x600000001, Dtype:B16",
                )
            ],
            {(GM, WRITE, 0x9000, 10, 2, 16), (UB, READ, 0, 10, 2, 64)},
        ),
        (
            [
                ("VEC", "MOVEMASK  XN:X2=0xff, Pos:0, Id:1"),
                ("VEC", "MOVEMASK  XN:X2=0, Pos:1, Id:2"),
                ("VEC", "VEXP  XD:X1=0x1000, XN:X2=0, XT:X3=0x200040800010001, Dtype:F16, Id:3"),
            ],
            {(UB, WRITE, 0x1000, 16, 2, 256), (UB, READ, 0, 16, 2, 128)},
        ),
        (
            [
                ("SCALAR", "MOV_SPR_XN  SPR:CTRL, XN:X1=0x100000000000000,"),
                ("VEC", "MOVEMASK  XN:X2=0x800, Pos:0, Id:295"),
                ("VEC", "MOVEMASK  XN:X15=0, Pos:1, Id:300"),
                ADD,
            ],
            {(UB, WRITE, 0x4000, 8192, 1, 0), (UB, READ, 0, 8192, 1, 0), (UB, READ, 0x2000, 8192, 1, 0)},
        ),
    ],
)
def test_footprints(tmp_path, program, expected):
    assert touched(load(write(tmp_path, program)), len(program) - 1) == expected


def test_transfers_of_a_cube_core(tmp_path):
    program = [
        (
            "MTE2",
            "MOV_OUT_TO_L1  Src:OUT, Dst:L1, XD:X0=0, XN:X1=0x9000, XM:X2=0x100010",
        ),
        ("MTE1", "LOAD_2D  Src:L1, Dst:L0A, XD:X0=0x200, XN:X1=0, XM:X2=0x2020001, Dtype:B16,  id: 1"),
        ("CUBE", "MMAD  XD:X0=0, XN:X1=0, XM:X2=0, XT:X3=0x10010010"),
        ("FIXP", "FIX_L0C_TO_DST  Src:L0C32, Dst:OUT, XD:X0=0xa000, XN:X1=0, XM:X2=0x1000100100, XT:X3=0x400000010"),
    ]
    recording = load(write(tmp_path, program, core="core0.cubecore0"))
    assert [{access[1:] for access in touched(recording, row)} for row in range(4)] == [
        {(WRITE, 0, 512, 1, 0), (READ, 0x9000, 512, 1, 0)},
        {(WRITE, 0x200, 1024, 1, 0), (READ, 512, 512, 2, 1024)},
        set(),
        {(WRITE, 0xA000, 512, 1, 0), (READ, 0, 1024, 1, 0)},
    ]
    assert recording.notes[0].startswith("1 of 4 ") and recording.notes[0].endswith("MMAD 1")


@pytest.mark.parametrize(
    ("wait", "expected", "unchecked"),
    [
        ([("FLOWCTRL", "WAIT_FLAG_DEV  XT:X0=0x3,")], [], False),
        ([("FLOWCTRL", "WAIT_FLAG_DEV")], [], True),
        (None, ["race"], False),
    ],
)
def test_cores_meet_through_global_memory(tmp_path, wait, expected, unchecked):
    meet = [("FLOWCTRL", "SET_CROSS_CORE  PIPE:MTE3, XT:X1=0x311,"), *wait] if wait else []
    write(tmp_path, [SCALAR, STORE, *meet, SCALAR])
    write(tmp_path, [SCALAR, SCALAR, *meet, SCALAR, LOAD], core="core0.veccore1")
    assert [kind for kind, severity in kinds(tmp_path) if severity == "error"] == expected
    assert any("global memory was not checked" in note for note in load(tmp_path).notes) == unchecked


def test_rotated_files_windows_line_endings_and_the_folder_above(tmp_path):
    whole = load(write(tmp_path / "whole", [LOAD, *flag("MTE2", "VEC"), ADD]))
    log = shutil.copytree(tmp_path / "whole", tmp_path / "dump") / "core0.veccore0.instr_log.dump"
    lines = log.read_bytes().replace(b"\n", b"\r\n").splitlines(keepends=True)
    log.with_suffix(".1.dump").write_bytes(b"".join(lines[:2]))
    log.write_bytes(b"".join(lines[2:]))
    assert load(tmp_path).timing.end.tolist() == whole.timing.end.tolist() == [5, 15, 25, 35]


@pytest.mark.parametrize(
    "kept",
    [lambda text: text.index("(Binary", 100), lambda text: text.rindex("TRIGGER"), lambda text: text.index("\n") + 1],
)
def test_a_truncated_log_is_named(tmp_path, kept):
    log = write(tmp_path, [LOAD, *flag("MTE2", "VEC"), ADD]) / "core0.veccore0.instr_log.dump"
    log.write_text(log.read_text()[: kept(log.read_text())])
    assert "instr_log.dump is truncated" in load(tmp_path).gaps[0] and kinds(tmp_path) == []


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: "name,value\n1,2\n", "not a dump"),
        (lambda text: text.replace(") SET", ") (ID: 000123) SET"), "newer"),
        (None, "missing"),
    ],
)
def test_bad_dumps_name_the_file_and_the_cause(tmp_path, spoil, cause):
    log = write(tmp_path, [LOAD, *flag("MTE2", "VEC"), ADD]) / "core0.veccore0.instr_log.dump"
    log.write_text(spoil(log.read_text())) if spoil else log.unlink()
    with pytest.raises(FileError, match=f"instr_log.dump.*{cause}"):
        vendor_dump.load(tmp_path)


def test_folders_that_hold_no_dump(tmp_path):
    with pytest.raises(FileError, match="not a dump"):
        vendor_dump.load(tmp_path)
    with pytest.raises(FileError, match="empty"):
        vendor_dump.load(write(tmp_path, []))
    with pytest.raises(FileError, match="lacks"):
        vendor_dump.load(write(tmp_path, [SCALAR], core="core99.cubecore0"))
