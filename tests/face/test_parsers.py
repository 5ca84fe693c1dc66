"""Case files, argument specs, expressions and array files: what they mean, and that damage gives only `Error`."""

import io
import pickle
import random
from contextlib import suppress
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from davsim import Graph
from davsim._cases.casefile import read_case, write_case
from davsim._cases.expressions import Scope
from davsim._cases.limits import limits_from
from davsim._cases.model import Case
from davsim._cases.results.baseline import Baseline
from davsim._cases.running.arguments import Maker, scope_of, tiling_of, worked_out
from davsim._sweeps.grid import candidates
from davsim.base.errors import Error
from davsim.isa.davinci.generation import load_chip
from support import shared

F16 = np.dtype(np.float16)


def make(spec, kind="pointer", dtype=F16, **variables):
    case = Case(kernel="k", args={"x": spec}, vars=variables)
    return Maker(case, scope_of(case), 1 << 20).make("x", kind, dtype)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0x100", 256),
        ("4096u", 4096),
        ("1e-5f", 1e-5),
        ("0x1f", 31),
        ("-2.5F", -2.5),
        ("ceil(n / TILE)", 4),
        ("align(n, 16) - min(n, 3, 7)", 1005),
        ("1 < TILE <= n and not n % 2", True),
        ("-inf", -np.inf),
    ],
)
def test_expressions(text, value):
    assert Scope({"n": 1000, "TILE": "1 << 8"}).number(text) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tile", "did you mean 'TILE'"),
        ("a", "defined by itself: a -> b -> a"),
        ("9 ** 9 ** 9", "too large"),
        ("1 // 0", "by zero"),
        ("1,000", "not a number"),
        ("print(1)", "no function 'print'"),
        ("-" * 100 + "1", "`nesting`"),
    ],
)
def test_bad_expressions(text, message):
    with pytest.raises(Error, match=message):
        Scope({"TILE": 1, "a": "b", "b": "a + 1"}).number(text)


def test_sources_of_data():
    for spelling in ("f16[3,50]", "FP16[3, 50]", " half [ 3,50 ] ", "Float16[rows,50]", "[3,50]", "T[3,50]"):
        np.testing.assert_array_equal(make(spelling, rows=3, T="half"), make("f16[3,50]"), strict=True)
    assert make("f16[150]").min() < 0 < make("f16[150]").max()
    assert make("zeros:i32[2]").tolist() == [0, 0]
    assert make("arange:u8[2,2]").tolist() == [[0, 1], [2, 3]]
    assert make("-1.5:f32[2]").tolist() == [-1.5, -1.5]
    assert set(make("-1..n-1:i32[200]", n=3).tolist()) == {-1, 0, 1, 2}
    assert 0.5 <= make("0.5..1.5:f32[200]").min() < 0.6
    assert make([1, "n"], dtype=np.dtype("i4"), n=3).tolist() == [1, 3]
    assert make("null") is None
    assert make('{"a": "n * 2", "b": [1.5]}', "struct", None, n=3) == {"a": 6, "b": [1.5]}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("flaot16[4]", "did you mean 'float16'"),
        ("f16[2.5]", "not a whole number"),
        ("f16[-1]", "not a possible shape"),
        ("f16[1 << 40]", "raise the limit `memory_bytes`"),
        ("300:i8[4]", "i8 cannot hold 300"),
        ("1e6:f16[4]", "f16 cannot hold"),
        ("4096", "it is a pointer"),
        ("absent.npy", "absent.npy: No such file"),
    ],
)
def test_bad_specs_name_the_parameter(spec, message):
    with pytest.raises(Error, match=f"^x: .*{message}"):
        make(spec)


def test_array_files_as_people_save_them(tmp_path):
    folder = tmp_path / "我的 data [1]"
    folder.mkdir()
    clean = np.arange(12, dtype=F16).reshape(3, 4)
    np.save(folder / "fortran.npy", np.asfortranarray(clean))
    np.save(folder / "big.npy", clean.astype(">f2"))
    np.savez_compressed(folder / "all.npz", a=clean.astype(">f2", order="F"))
    clean.tofile(folder / "raw.bin")
    for spec in ("fortran.npy", "big.npy", "all.npz:a", "raw.bin:half[3,4]", "raw.bin:[3,4]"):
        array = make(f"{folder}/{spec}")
        np.testing.assert_array_equal(array, clean, strict=True)
        assert array.flags.c_contiguous and array.flags.writeable
    np.save(folder / "bf16.npy", clean.astype(ml_dtypes.bfloat16))
    np.testing.assert_array_equal(make(f"{folder}/bf16.npy", dtype=None).astype(F16), clean)
    with pytest.raises(Error, match=r"holds 24 bytes, but f32\[3,4\] needs 48; did you mean f32\[6\] or f16\[3,4\]"):
        make(f"{folder}/raw.bin:f32[3,4]")
    with pytest.raises(Error, match=r"holds f16\[3,4\], not f32\[3,4\]"):
        make(f"{folder}/big.npy:f32[3,4]")


def test_pickled_data_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "loaded").touch, ()

    np.save(tmp_path / "a.npy", np.array([Trap()]))
    np.savez(tmp_path / "a.npz", a=np.array([Trap()]))
    (tmp_path / "b.npy").write_bytes(pickle.dumps(Trap()))
    for spec in ("a.npy", "a.npz:a", "b.npy"):
        with pytest.raises(Error, match="pickled"):
            make(f"{tmp_path}/{spec}")
    assert not (tmp_path / "loaded").exists()


def test_version_1_of_the_case_file(data):
    case = read_case(data / "v1/case.toml")
    assert case.kernel == str(data.resolve() / "scale.cpp")
    assert (case.chip, case.block_dim, case.setting("seed"), case.rtol, case.defines) == (
        "910B3",
        2,
        7,
        0.001,
        {"TILE": 256},
    )
    assert (case.args, case.outputs) == ({"x": "f16[n]", "n": 1000}, {"z": "f16[n]"})
    assert limits_from(case.setting("limits")).memory_bytes == 1 << 30
    points = [(candidate.args["n"], candidate.block_dim) for candidate in candidates(case)]
    assert points == [(n, blocks) for n in (1, 255, 256, 257, 1000) for blocks in (1, 2, 4)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('kernel = "k"\nblockdim = 2', "unknown key 'blockdim'; did you mean 'block_dim'"),
        ('kernel = "k"\n[out]\nz = "f16[1]"', "did you mean 'outputs'"),
        ('kernel = "k"\nseed = "soon"', "seed must be a whole number, not 'soon'"),
        ('kernel = "k"\nblock_dim = true', "block_dim cannot be true"),
        ('kernel = "k"\noutputs.z = 4', r"outputs\.z must be a string or a list, not 4"),
        ('version = 2\nkernel = "k"', "version 1, not 2"),
        ('[args]\nkernel = "k"', "before the first"),
        ('kernel =\xa0"k"', r"not valid TOML.*line 1.* in 'kernel =\\xa0"),
    ],
)
def test_bad_case_files(tmp_path, text, message):
    (tmp_path / "case.toml").write_text(text)
    with pytest.raises(Error, match=rf"case\.toml: .*{message}"):
        read_case(tmp_path / "case.toml")


FIELDS = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(st.text(), FIELDS, max_size=3))
def test_a_written_case_reads_back(tmp_path, tiling):
    args = {"x": f"{tmp_path}/a b.bin:f16[3]", "y": f"{tmp_path}/out/zeros:f16[3]"}
    case = Case(kernel=f"{tmp_path}/内核.cpp", chip=f"{tmp_path}/my.toml", args=args, tiling=tiling)
    write_case(case, tmp_path / "out/case.toml", "two\nlines")
    assert str(tmp_path) not in (tmp_path / "out/case.toml").read_text()
    assert replace(read_case(tmp_path / "out/case.toml"), origin="") == case


def test_axes(tmp_path):
    (tmp_path / "t.json").write_text('{"rows": 1, "inner": {"k": 2}}')
    sweep = {"shape": [{"m": 1, "k": 2}, {"m": 3, "k": 4}], "defines": {"T": ["half"]}, "where": "m < tiling.rows"}
    case = Case(kernel="k", vars={"m": 0, "k": 0}, tiling=str(tmp_path / "t.json"), sweep=sweep)
    found = candidates(case, {"rows": "2..4+2", "chip": "910_9362"})
    assert [(one.vars["m"], one.vars["k"], one.tiling["rows"]) for one in found] == [(1, 2, 2), (1, 2, 4), (3, 4, 4)]
    assert (found[0].chip, found[0].defines, found[0].tiling["inner"]) == ("910_9362", {"T": "half"}, {"k": 2})
    pinned = replace(case, vars={"m": 0, "k": 9}, point={"k": 9})
    assert [one.vars for one in candidates(pinned)] == [{"m": 0, "k": 9}]
    with pytest.raises(Error, match="did you mean 'rows'"):
        candidates(case, {"row": "1"})
    with pytest.raises(Error, match="past the limit of 100,000; raise --max-candidates"):
        candidates(case, {"rows": "1..1000", "seed": "1..1000"})


TOKENS = [*"[]{}(),.:=\"'-+*/\\#\n 019ae_\0é", "..", "1e999", "nan", "true", "null", "9" * 30, "[]", "{}", "-1", "n"]


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        insert = rng.choice([rng.choice(TOKENS).encode(), rng.choice(TOKENS).encode(), rng.randbytes(1), b""])
        content[at : at + rng.choice([0, 1, len(insert), 4, 4, len(content) * (rng.random() < 0.1)])] = insert
    return bytes(content)


def use_case(path):
    case = read_case(path)
    limits_from(case.setting("limits"))
    maker = Maker(case, scope_of(case), 1 << 20)
    for name in (*case.args, *case.outputs):
        maker.make(name, "scalar" if name == "n" else "pointer", F16)
    candidates(case, most=100)


def saved(save):
    save(buffer := io.BytesIO(), np.arange(6, dtype=F16).reshape(2, 3))
    return buffer.getvalue()


READERS = {
    "case.toml": (None, use_case),
    "a.npy": (saved(np.save), lambda path: make(str(path))),
    "a.npz": (saved(np.savez_compressed), lambda path: make(f"{path}:arr_0")),
    "tiling.json": (
        b'{"n": 4096, "tile": "n / 2", "inner": {"sides": [1, 2.5]}}',
        lambda path: worked_out(tiling_of(case := Case(kernel="k", tiling=str(path))), scope_of(case)),
    ),
    "graph.info": ("akg/graphs/aicore_055_Fused_Mul_Add_Cast_Softmax_Cast_fusion.info", Graph.load),
    "baseline.json": (b'{"version": 1, "cycles": {"910B3": {"a": 12}}}', lambda path: Baseline(path, "2", False, "")),
    "chip.toml": (b'version = 1\nbase = "910B3"\nclock_mhz = 1650\n[memory_kib]\nUB = 64\n', load_chip),
}


@pytest.mark.parametrize("name", READERS)
def test_damaged_files_give_only_errors(tmp_path, data, name):
    content, read = READERS[name]
    content = shared(content).read_bytes() if isinstance(content, str) else content
    content, path, rng, refused = content or (data / "v1/case.toml").read_bytes(), tmp_path / name, random.Random(0), 0
    path.write_bytes(content)
    read(path)
    for _ in range(400):
        path.write_bytes(damaged(content, rng))
        try:
            read(path)
        except Error:
            refused += 1
    assert refused > 100


PIECES = ["f16", "i8", "bool", "complex64", "bf16", "u64", "[4]", "[", "]", ":", "a.bin", "a.npz", "zeros", "workspace"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TOKENS + PIECES), max_size=7), st.sampled_from(["pointer", "scalar", "struct"]))
def test_any_spec_gives_a_value_or_an_error(pieces, kind):
    for spec in ("".join(pieces), "".join(pieces[1:]) + ":" + "".join(pieces[:1]) + "[3]"):
        with suppress(Error):
            assert isinstance(make(spec, kind, n=2), np.ndarray | dict | int | float | None)
