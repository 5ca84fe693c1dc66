"""What `davsim check` and `davsim report` make of a dump."""

import json

import pytest

from davsim._cli import main
from davsim._interop import vendor_dump
from davsim.sim.advice import analyse
from davsim.traces.stored import hdf5
from support.dumps import JUMP, SCALAR, SCALAR_LOAD, Instruction, add, barrier, flag, kernel, load, store, write

RIGHT = [load(), *flag("MTE2", "VEC"), add(), *flag("VEC", "MTE3"), store()]
RACY = [load(), add()]
UNKNOWN = Instruction("VEC", "VMYSTERY  XD:X1=0, XN:X2=0, Id:7")
GET_VALUE = Instruction("SCALAR", "LD_XD_XN  dtype:B16, XD:X3=0, XN:X5=0x8000, XM:X8=0x40000, #POST:0, ")
WAIT_ACROSS = Instruction("FC", "WAIT_FLAG_DEV  XT:X0=0x3, ", 5000)
SET_ACROSS = Instruction("FC", "SET_CROSS_CORE  PIPE:MTE3, XT:X1=0x321, ")
OTHER = "core0.veccore1"


@pytest.fixture
def judge(tmp_path, capsys):
    """Checks the dump and a trace stored from it, which must agree. Gives the status, the text and the JSON."""

    def run(folder):
        hdf5.save(vendor_dump.load(folder), tmp_path / "stored.h5")
        results = []
        for path in (folder, tmp_path / "stored.h5"):
            status = main(["check", str(path), "--json", str(tmp_path / "j"), "--sarif", str(tmp_path / "s")])
            text, content = capsys.readouterr().out.replace(f"{path}:", ""), json.loads((tmp_path / "j").read_text())
            sarif = json.loads((tmp_path / "s").read_text())["runs"][0]["results"]
            assert (content["ok"], content["verdict"]) == (status == 0, ["passed", "failed", "incomplete"][status])
            assert ("too little was checked" in text.splitlines()[-1]) == (status == 2)
            assert sum(result["ruleId"] == "unchecked" for result in sarif) == len(content["coverage"]["gaps"])
            results.append((status, text, content))
        assert results[0] == results[1]
        return results[0]

    return run


def test_a_pass_says_what_it_covered(tmp_path, judge):
    status, text, _ = judge(write(tmp_path, kernel(SCALAR_LOAD, *RIGHT)))
    assert status == 0
    assert "3 of 3 transfers" in text.splitlines()[-1] and "none of 1 scalar" in text.splitlines()[-1]


@pytest.mark.parametrize(
    ("body", "expected", "reason"),
    [
        ([*RIGHT, UNKNOWN], 2, "VMYSTERY 1"),
        ([*RACY, UNKNOWN], 1, "VMYSTERY 1"),
        ([SCALAR_LOAD], 2, "only scalar instructions"),
        ([*RIGHT, GET_VALUE], 2, "1 scalar loads and stores in UB"),
        ([WAIT_ACROSS, *RIGHT], 2, "could not be paired"),
        ([WAIT_ACROSS, *RACY], 1, "could not be paired"),
        ([SET_ACROSS] * 20, 2, "logs are not in the dump"),
        ([store(), SET_ACROSS, WAIT_ACROSS, load(ub=0x8000)], 2, "could not be paired"),
        ([load(), Instruction("VEC", "HWAIT_FLAG  ID:0"), add()], 2, "HWAIT_FLAG"),
    ],
)
def test_too_little_checked_is_no_pass_and_errors_still_fail(tmp_path, judge, body, expected, reason):
    status, _, content = judge(write(tmp_path, kernel(*body)))
    assert status == expected and reason in " ".join(content["coverage"]["gaps"])
    assert bool(content["findings"]) == (expected == 1)


@pytest.mark.parametrize(("body", "expected"), [(RIGHT, 2), (RACY, 1)])
def test_a_log_that_is_cut_in_the_operands_of_its_last_line(tmp_path, judge, body, expected):
    log = write(tmp_path, [*body, barrier("ALL"), store(ub=0x10000, gm=0)]) / "core0.veccore0.instr_log.dump"
    log.write_text(log.read_text()[:-12])
    status, text, _ = judge(tmp_path)
    assert status == expected and "instr_log.dump is truncated: it is cut short in the middle of line" in text


def test_a_whole_log_needs_no_last_line_ending(tmp_path, judge):
    log = write(tmp_path, kernel(*RIGHT)) / "core0.veccore0.instr_log.dump"
    log.write_text(log.read_text()[:-1])
    assert judge(tmp_path)[0] == 0


@pytest.mark.parametrize(("waits", "until", "expected"), [(1, 200, 1), (2, 6000, 2)])
def test_a_wait_on_a_core_that_is_not_logged_is_no_deadlock(tmp_path, judge, waits, until, expected):
    assert judge(write(tmp_path, kernel(*[WAIT_ACROSS] * waits), until=until))[0] == expected


@pytest.mark.parametrize(
    ("wait", "expected"),
    [
        ([], 1),
        ([Instruction("FC", "DCCI  XN:X1=0x700000, "), SCALAR_LOAD], 2),
        ([load(ub=0x100, gm=0x700000), *flag("MTE2", "SCALAR"), SCALAR_LOAD] * 2, 2),
    ],
)
def test_cores_that_poll_are_not_said_to_race(tmp_path, judge, wait, expected):
    write(tmp_path, kernel(store(), barrier("MTE3"), store(gm=0x700000)))
    write(tmp_path, kernel(*wait, load(gm=0x600000)), core=OTHER)
    assert judge(tmp_path)[0] == expected


def test_a_finding_names_the_lines_of_its_own_core_and_turn(tmp_path, judge):
    program = kernel(load(), JUMP, *flag("MTE2", "VEC"), add(), barrier("ALL"), JUMP)
    ordered, skipping = [1, 2, 3, 4, 5, 6, 7], [1, 2, 5, 6, 7]
    write(tmp_path, program, [0, *ordered, *ordered, 8, 9])
    write(tmp_path, program, [0, *ordered, *skipping, 8, 9], core=OTHER)
    (race,) = judge(tmp_path)[2]["findings"]
    log = tmp_path / f"{OTHER}.instr_log.dump"
    for place, name in zip(race["locations"], ("MOV_OUT_TO_UB", "VADD"), strict=True):
        lines = [number for number, line in enumerate(log.read_text().split("\n"), 1) if name in line]
        assert (place["file"], place["line"]) == (str(log), lines[1]) and name in place["text"]


def test_a_missing_first_set_is_one_error_and_drops_nothing(tmp_path, judge):
    release, acquire = flag("VEC", "MTE2")
    body = [acquire, load(), *flag("MTE2", "VEC"), add(), release, JUMP]
    path = [0, *list(range(1, 8)) * 3, 8, 9, 10]
    status, _, content = judge(write(tmp_path, kernel(*body, acquire), path))
    assert status == 1 and content["coverage"]["gaps"] == []
    assert [finding["message"] for finding in content["findings"]] == [
        "pipe MTE2 waits for a flag that the dump never sets"
    ]


@pytest.mark.parametrize(("ordering", "expected"), [([], 1), (flag("VEC", "MTE3"), 0)])
def test_count_mode_behind_a_barrier_has_its_true_size(tmp_path, judge, ordering, expected):
    def mask(word, value):
        return Instruction("VEC", f"MOVEMASK  XN:X4={value:#x}, Pos:{word}, Id:1")

    count, normal = (Instruction("SCALAR", f"MOV_SPR_XN  SPR:CTRL, XN:X5={bits:#x}, ") for bits in (1 << 56, 0))
    body = [load(size=0x4000), *flag("MTE2", "VEC"), mask(1, 0), SCALAR, barrier("VEC"), count, mask(0, 0x1000), add()]
    body += [normal, *ordering, store(ub=0xBF00), barrier("ALL"), JUMP]
    path = [0, *list(range(1, 1 + len(body))) * 2, len(body) + 1, len(body) + 2]
    assert judge(write(tmp_path, kernel(*body), path))[0] == expected


def test_the_encoding_tells_which_word_of_the_mask_is_set(tmp_path):
    masks = [Instruction("VEC", f"MOVEMASK  XN:X1={value}, Id:1") for value in ("0", "0xff")]
    for log in write(tmp_path, [*masks, add()._replace(text=add().text.replace("F32", "F16"))]).iterdir():
        log.write_text(log.read_text().replace("0x00000000) MOVEMASK  XN:X1=0,", "0x80400084) MOVEMASK  XN:X1=0,"))
    footprint = vendor_dump.load(tmp_path).footprint(2)
    assert set((footprint["size"] * footprint["count"]).tolist()) == {16}


@pytest.mark.parametrize(("first", "bound"), [(SCALAR, "memory"), (WAIT_ACROSS, "synchronisation")])
def test_a_report_keeps_its_paths_and_bound_when_a_wait_is_unpaired(tmp_path, first, bound):
    report = analyse(vendor_dump.load(write(tmp_path, kernel(first, *RIGHT))))
    assert [(path.source, path.target, path.transfers) for path in report.paths] == [("GM", "UB", 1), ("UB", "GM", 1)]
    assert report.bound == bound
