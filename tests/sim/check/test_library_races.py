"""Hazards among the instructions of a library. A header in a folder named as PTO's stands in for it."""

import numpy as np
import pytest

import davsim

LIBRARY = """
using Ub = __ubuf__ float*;
inline __aicore__ void Fill(Ub to, int repeats, int stride = 8) { vector_dup(to, 1.f, repeats, 1, 1, stride, 8); }
inline __aicore__ void Twice(Ub to, Ub from, int repeats) { vmuls(to, from, 2.f, repeats, 1, 1, 8, 8); }
inline __aicore__ void Load(Ub to, __gm__ float* from, int times) {
  for (int i = 0; i < times; i++) copy_gm_to_ubuf(to, from + 8 * i, 0, 1, 1, 0, 0);
}
__attribute__((noinline)) __aicore__ void Far(Ub to, __gm__ float* from, int times) { Load(to, from, times); }
inline __aicore__ void Between(Ub scratch, Ub out, int step) {
  Fill(scratch, 4); pipe_barrier(PIPE_V);
  if (step == 0) Twice(scratch + 64, scratch, 2);
  if (step == 1) vconv_f162f32(scratch, (__ubuf__ half*)scratch, 2, 1, 1, 8, 4);
  pipe_barrier(PIPE_V); Twice(out, scratch, 4);
}
inline __aicore__ void Pack(Ub a) { vadd(a, a, a + 8, 4, 1, 2, 2, 8, 16, 16); }
#define LOAD_TWICE Load(a, x, 1); Load(a, x + 8, 1)
"""
CASES = {
    "a long instruction in between": ("Fill(a, 1); \n Fill(b, 16); \n Twice(c, a, 1);", "error"),
    "a short instruction in between": ("Fill(a, 1); \n Fill(b, 8); \n Twice(c, a, 1);", "error"),
    "columns, then the whole": ("Fill(a + 64, 32, 16); \n Twice(c, a, 64);", "error"),
    "the end of a long result": ("Fill(a, 32); \n Twice(c, a + 24 * 64, 8);", "error"),
    "one repeat's bytes, written again and again": ("Fill(a, 32, 0); \n Twice(c, a, 2);", "error"),
    "not the library's": ("Fill(a, 1); \n Fill(b, 16); \n vmuls(c, a, 2.f, 1, 1, 1, 8, 8);", "error"),
    "a long chain": ("Fill(a, 16); \n Twice(a, a, 16);", "warning"),
    "a loop in the library": ("Fill(b, 1); \n Load(a, x, n);", "warning"),
    "a loop of the user's": ("Fill(b, 1); \n for (int i = 0; i < n; i++) { \n Load(a, x + 8 * i, 1); \n }", "error"),
    "a loop of the user's on one line": ("for (int i = 0; i < n; i++) Load(a, x + 8 * i, 1);", "error"),
    "two calls on one line": ("Load(a, x, 1); Load(a, x + 8, 1);", "error"),
    "two calls in a macro": ("LOAD_TWICE;", "error"),
    "a loop in the library in a loop of the user's": ("for (int i = 0; i < n; i++) Load(a, x, n);", "error"),
    "calls that are not inlined": ("for (int i = 0; i < n; i++) Far(a, x + 8 * i, 1);", "error"),
    "a loop in a call that is not inlined": ("Far(a, x, n);", "warning"),
}
OVERLAPS = {
    "among the library's own steps": ("Between(a, b, 0);", "warning", "inside-one-call"),
    "one of them destroys its source": ("Between(a, b, 1);", "error", None),
    "of the caller's operands": ("Twice(a + 64, a, 2);", "error", None),
    "of the caller's result and scratch": ("Between(a, a + 64, 2);", "error", None),
    "a disputed one": ("Pack(a);", "warning", "packing-in-place"),
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "pto").mkdir()
    (folder / "pto" / "pto-inst.hpp").write_text(LIBRARY)
    cases = "".join(f"case {i}:\n{body}\nbreak;\n" for i, (body, *_) in enumerate((CASES | OVERLAPS).values()))
    (folder / "k.cpp").write_text(
        f"""#include "pto/pto-inst.hpp"
        __global__ __aicore__ void k(__gm__ float* x, int which, int n) {{
          Ub a = (Ub)0, b = a + 8192, c = b + 8192;
          set_mask_norm(); set_vector_mask(-1, -1);
          switch (which) {{\n{cases}}}
        }}"""
    )
    return davsim.compile(folder / "k.cpp")


@pytest.mark.parametrize("name", CASES)
def test_severity_and_fix(kernel, name):
    (found,) = kernel.run(np.ones(24, np.float32), list(CASES).index(name), 3, timing=False).findings
    assert (found.kind, found.severity) == ("race", CASES[name][1])
    is_inside = any("inside this one call" in note for note in found.notes)
    assert is_inside == (name in ("a loop in the library", "a loop in a call that is not inlined"))
    if "\n" in CASES[name][0]:  # A fix goes between lines.
        assert (found.fix is None) == is_inside


@pytest.mark.parametrize("name", OVERLAPS)
def test_overlap_is_the_librarys_only_among_its_own_steps(kernel, name):
    _, severity, dispute = OVERLAPS[name]
    (found,) = kernel.run(np.ones(24, np.float32), list(CASES | OVERLAPS).index(name), 3, timing=False).findings
    assert (found.kind, found.severity) == ("overlap", severity)
    assert any(f"({dispute})" in note for note in found.notes) == (dispute is not None)
