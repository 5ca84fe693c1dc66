import ctypes

import pytest

import davsim
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import compiler
from support.kernels import kernel_file

ARRAYS = """
static int sum(const int* values, int n) { int total = 0; while (n--) total += values[n]; return total; }
extern "C" int arrays(int n) {
    int total = 0;
    for (int turn = 0; turn < 2; ++turn) {
        int a[n] = {0}, fixed[2] = {1, 2}, b[n][2]{0},
            c[fixed[0] + fixed[1]] =
                { 0U }; (void)"数组"; fixed[0] = {0}; int d[n] = {0};
        total += sum(a, n) + sum(b[0], 2 * n) + sum(c, 3) + sum(d, n) + fixed[1];
        a[1] = d[1] = b[1][1] = c[1] = 100;
    }
    return total;
}
"""


def compiled(text, suffix=".cpp"):
    source = Source(kernel_file(text, suffix))
    return compiler.compile_object(source.path, compiler.preprocess(source))


def test_a_shared_library_with_gccs_zeroed_arrays_of_variable_length(tmp_path):
    in_c = compiled("int twice(int class) { return 2 * class; }", ".c")
    compiler.link([compiled(ARRAYS), in_c, "-shared"], tmp_path / "libarrays.so")
    library = ctypes.CDLL(str(tmp_path / "libarrays.so"))
    assert (library.arrays(5), library.twice(21)) == (4, 42)


def test_an_error_beside_such_an_array_is_the_only_one_given():
    with pytest.raises(davsim.CompileError, match=r"\.cpp:3: error: use of undeclared identifier 'oops'") as caught:
        compiled("void f(int n) {\n  int a[n] = {0};\n  oops;\n}")
    assert "variable-sized" not in str(caught.value)


def test_a_link_lists_what_is_undefined(tmp_path):
    with pytest.raises(compiler.UndefinedSymbolsError) as caught:
        compiler.link([compiled("int absent(int);\nint main() { return absent(1); }")], tmp_path / "program")
    assert caught.value.listed == ["absent(int)"]
