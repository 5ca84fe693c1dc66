"""Partial specialisations that g++ and the vendor's compiler can order, and our clang by itself cannot."""

import numpy as np
import pytest

import davsim
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import compiler
from support.kernels import compile_text

ORDERED = """\
template <class T, T... items> struct List {};
template <class Built, class T, unsigned long left> struct Sum;
template <typename T, unsigned long... items>
struct Sum<List<T, items...>, T, 0> { static constexpr int value = (0 + ... + items); };
template <typename T, unsigned long left,
          unsigned long ...items>
struct Sum<List<T, items...>, T, left> : Sum<List<T, left, items...>, T, left - 1> {};
constexpr int TEN = Sum<List<unsigned long>, unsigned long, 4>::value;
"""
AMBIGUOUS = """\
template <int a, int b> struct Pair;
template <int a> struct Pair<a, 0> { static constexpr int value = 1; };
template <int b> struct Pair<0, b> { static constexpr int value = 2; };
constexpr int TEN = Pair<0, 0>::value;
"""
KERNEL = 'extern "C" __global__ __aicore__ void k(__gm__ int* y) { y[0] = TEN; }\n'


def test_in_a_kernel():
    y = np.zeros(8, np.int32)
    compile_text(ORDERED + KERNEL, core="vector").run(y)
    assert y[0] == 1 + 2 + 3 + 4


def test_in_host_code(tmp_path):
    path = tmp_path / "host.cpp"
    path.write_text(ORDERED + "static_assert(TEN == 10);\n")
    assert compiler.compile_object(path, compiler.preprocess(Source(path))).is_file()


def test_true_ambiguity_stays():
    with pytest.raises(davsim.CompileError, match=r"(?s):4:.*ambiguous partial specializations"):
        compile_text(AMBIGUOUS + KERNEL, core="vector")
