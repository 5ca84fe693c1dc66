"""Program order from logs that are timed as real ones, whole or cut."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from davsim._interop import vendor_dump
from davsim.sim.check import check
from davsim.traces.coverage import coverage
from davsim.traces.stored.validation import validate
from support import dumps
from support.dumps import ENDLOOP, JUMP, LOOP, SCALAR, SCALAR_LOAD, Instruction, add, barrier, flag, load, store

_PIECES = [
    *([one] for one in (SCALAR, SCALAR_LOAD, load(), store(), add(), *map(barrier, ("VEC", "MTE3", "ALL")))),
    *(flag(*pipes) for pipes in (("MTE2", "VEC"), ("VEC", "MTE3"), ("VEC", "SCALAR"), ("MTE3", "MTE2"))),
]
_BLOCKS = st.recursive(
    st.lists(st.tuples(st.just("plain"), st.sampled_from(_PIECES)), min_size=1, max_size=4),
    lambda inner: st.lists(
        st.tuples(st.sampled_from(["sequence", "if", "loop", "hardware loop"]), inner), min_size=1, max_size=3
    ),
    max_leaves=8,
)


def code_of(block):
    code = []
    for kind, content in block:
        body = content if kind == "plain" else code_of(content)
        code += {"if": [JUMP, *body], "loop": [*body, JUMP], "hardware loop": [LOOP, *body, ENDLOOP]}.get(kind, body)
    return code


def path_through(block, index, random):
    for kind, content in block:
        size = len(code_of([(kind, content)]))
        if kind == "plain":
            yield from range(index, index + size)
        elif kind == "sequence":
            yield from path_through(content, index, random)
        elif kind == "if":
            yield index
            if random.random() < 0.5:
                yield from path_through(content, index + 1, random)
        else:
            if kind == "hardware loop":
                yield index
            for _ in range(random.randint(1, 3)):
                yield from path_through(content, index + (kind == "hardware loop"), random)
                yield index + size - 1
        index += size


def path_of(recording):
    return [(int(recording.sites[site].frames[0].function, 16) - dumps.BASE) // 4 for site in recording.rows["site"]]


@settings(max_examples=100)
@given(_BLOCKS, st.randoms(use_true_random=False))
def test_logs_give_back_their_program_order(tmp_path, block, random):
    program = dumps.kernel(*code_of(block))
    path = [0, *path_through(block, 1, random), len(program) - 2, len(program) - 1]
    recording = vendor_dump.load(dumps.write(tmp_path, program, path))
    validate(recording)
    assert path_of(recording) == path
    assert len(recording.order) == len(path) and recording.gaps == ()


_BODY = [
    *(load(), SCALAR_LOAD, *flag("MTE2", "VEC"), *flag("MTE2", "VEC"), barrier("VEC"), add(), *flag("VEC", "MTE3")),
    *(SCALAR, store(), *flag("MTE3", "MTE2"), JUMP),
]
_RIGHT = dumps.kernel(*_BODY)
_TURNS = [0, *list(range(1, 1 + len(_BODY))) * 3, len(_RIGHT) - 2, len(_RIGHT) - 1]


def assert_cut_but_blameless(folder):
    recording = vendor_dump.load(folder)
    validate(recording)
    assert check(recording) == []
    assert "truncated" in coverage(recording).gaps[0]


@settings(max_examples=100)
@given(st.integers(50, 990), st.integers(0, 990))
@example(1000, 500)
@example(500, 1000)
def test_a_right_kernel_is_not_blamed_wherever_its_logs_are_cut(tmp_path, starts_per_mille, ends_per_mille):
    dumps.write(tmp_path, _RIGHT, _TURNS)
    for log, kept in (("instr_popped_log", starts_per_mille), ("instr_log", ends_per_mille)):
        file = tmp_path / f"core0.veccore0.{log}.dump"
        text = file.read_text()
        file.write_text(text[: len(text) * kept // 1000])
    assert_cut_but_blameless(tmp_path)


@given(st.integers(100, 1400))
def test_a_right_kernel_is_not_blamed_whenever_its_simulation_is_stopped(tmp_path, tick):
    assert_cut_but_blameless(dumps.write(tmp_path, _RIGHT, _TURNS, until=tick))


def test_a_register_of_two_pipes_and_a_store_that_ends_twice(tmp_path):
    padding = Instruction("MTE2", "MOV_SPR_XN  SPR:PADDING, XN:X2=0,  id: 2")
    pair = Instruction("SCALAR", "STP_XI_XJ_XN  dtype:B64, XI:X2=0, XJ:X2=0, XN:X4=0x10fa48, IMM:0x30, ")
    dumps.write(tmp_path, dumps.kernel(padding, pair), core="core0.cubecore0")
    for file in tmp_path.iterdir():
        lines = file.read_text().splitlines(keepends=True)
        lines += [line.replace("MTE2", "MTE1") for line in lines if "PADDING" in line]
        lines += [line for line in lines if "STP" in line and "popped" not in file.name]
        file.write_text("".join(lines))
    recording = vendor_dump.load(tmp_path)
    assert path_of(recording) == [0, 1, 1, 2, 3, 4] and recording.gaps == ()
