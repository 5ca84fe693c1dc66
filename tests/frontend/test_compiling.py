"""Compiling: errors, entries, arguments and the cache."""

import numpy as np
import pytest

import davsim
from support.kernels import compile_body, compile_text

STORE = 'extern "C" __global__ __aicore__ void k(__gm__ int32_t* y) { y[0] = VALUE; }\n'


def value_of(path, **options):
    y = np.zeros(1, np.int32)
    davsim.compile(path, **options).run(y)
    return y[0]


def test_cache_notices_headers_and_defines(tmp_path):
    (tmp_path / "early").mkdir()
    (tmp_path / "late").mkdir()
    (tmp_path / "k.cpp").write_text("#include <value.h>\n" + STORE)
    folders = [tmp_path / "early", tmp_path / "late"]
    for folder, value in (("late", 1), ("late", 2), ("early", 3)):
        (tmp_path / folder / "value.h").write_text(f"#define VALUE ({value} + EXTRA)\n")
        assert value_of(tmp_path / "k.cpp", include_dirs=folders, defines={"EXTRA": 10}) == value + 10


def test_compile_error_quotes_the_line():
    with pytest.raises(davsim.CompileError, match=r"\.cpp:3: error: expected ';'.*\n +y\[1\] = 2"):
        compile_body("y[0] = 1;\ny[1] = 2")


def test_host_functions_are_refused():
    with pytest.raises(davsim.CompileError, match=r":3: error: device code calls 'puts'"):
        compile_text('extern "C" int puts(const char*);\n__global__ void k() {\n  puts("x"); }')


def test_missing_file(tmp_path):
    with pytest.raises(davsim.FileError, match=r"absent\.cpp: No such file"):
        davsim.compile(tmp_path / "absent.cpp")


def test_entries():
    source = """
namespace ops { __global__ [aicore] void one(__gm__ int32_t* y) { y[0] = 1; } }
__global__ [aicore] void two(__gm__ int32_t* y) { y[0] = 2; }
template <class T, int N> __global__ [aicore] void many(__gm__ T* y) { y[0] = N; }"""
    for entry, wanted in (("ops::one", 1), ("two", 2), ("many<int32_t, 7>", 7)):
        y = np.zeros(1, np.int32)
        compile_text(source, entry=entry).run(y)
        assert y[0] == wanted
    with pytest.raises(davsim.ArgumentError, match="one, two"):
        compile_text(source)
    with pytest.raises(davsim.ArgumentError, match="did you mean 'two'"):
        compile_text(source, entry="twp")


X = np.ones(8, np.float32)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, X), r"takes 3 arguments, not 2; missing n"),
        ((X.astype(np.float16), X, 1), r"x: the kernel takes float\*.* f16"),
        (([1.0], X, 1), r"x: the kernel takes an array"),
        ((X, X, X), r"n: the kernel takes a number"),
        ((X, X, 1.5), r"n: 1.5 does not fit"),
        ((X, X, -1), r"n: -1 does not fit"),
        ((X, np.zeros(16, np.float32)[::2], 8), r"y: the kernel writes to this array, which is not contiguous"),
        ((X, davsim.output(16, "f32")[::2], 8), r"y: an output has to be contiguous"),
        ((X, np.frombuffer(bytes(32), np.float32), 8), r"y: the kernel writes to this array, which is read-only"),
    ],
)
def test_bad_arguments_name_the_parameter(arguments, message):
    with pytest.raises(davsim.ArgumentError, match=message):
        copier().run(*arguments)


def copier():
    return compile_body("for (int i = 0; i < n; ++i) y[i] = x[i];", "__gm__ float* x, __gm__ float* y, uint32_t n")


def test_inputs_may_be_strided_or_swapped_and_arguments_may_alias():
    y, both = np.zeros(4, np.float32), np.arange(6, dtype=np.float32)
    copier().run(np.arange(8, dtype=">f4")[::2], y, 4)
    assert y.tolist() == [0, 2, 4, 6]
    copier().run(both[1:5], both[2:], 4)
    assert both.tolist() == [0, 1, 1, 1, 1, 1]
