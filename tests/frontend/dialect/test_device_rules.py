"""What the vendor's compiler refuses, and the near misses that it takes. docs/dialect.md has the evidence."""

import re

import ml_dtypes
import numpy as np
import pytest

import davsim
from support.kernels import compile_text, kernel_file

START = """#include "kernel_operator.h"
#include <algorithm>
#include <cmath>
using namespace AscendC;
struct Tiling { uint32_t n; uint64_t sizes[2]; double scale; half h; };
constexpr uint32_t SIZES[] = {3, 5};
constexpr double PI = 3.14159;
constexpr uint32_t Twice(uint32_t n) { return 2 * n; }
__aicore__ inline float Take(float value) { return value; }
float Host(float value) { return value; }
template <class T> T HostTemplate(T value) { return value; }
struct Plain { Plain() { n = 1; } int Get() { return n; } int n; };
struct Marked { Marked() = default; __aicore__ inline Marked(int m); [aicore] int Get(); int n = 1; TPipe* p; };
inline Marked::Marked(int m) : n(m) {}
inline int Marked::Get() { return n; }
struct Holder {
  __aicore__ Holder() {}
  Plain many[2]{};
};
struct Outer { Marked inner; };
[host, aicore] inline float Both(float value) { return value; }
template <class T> __aicore__ float Unused(T n) { return (float)n + 0.5 * (double)n; }
template <class T> __aicore__ float Chosen(T n) { if constexpr (sizeof(T) == 1) return (float)n; else return 1; }
double OnHost(uint32_t n, half h) { return (double)n + Host(h * h); }
#define PRODUCT(a, b) ((a) * (b))
template <class T> __aicore__ void Body(GM_ADDR x, float* out, uint32_t n, float v, half h, bfloat16_t b, Tiling* t) {
  LocalTensor<float> floats(TPosition::VECCALC, 0, 8);
  LocalTensor<half> halves(TPosition::VECCALC, 32, 8);
  LocalTensor<uint32_t> counts(TPosition::VECCALC, 64, 8);
"""
END = """}
extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR y, uint32_t n, float v, half h, Tiling t) {
  float out[64] = {};
  Body<float>(x, out, n, v, h, *(__gm__ bfloat16_t*)x, &t);
  for (int i = 0; i < 64; i++) ((__gm__ float*)y)[i] = out[i];
}
"""
REFUSED = {
    "unsigned": [
        "OUT = v / (float)n;",
        "OUT = v / static_cast<float>(n);",
        "OUT = float(n) * v;",
        "OUT = T(n);",
        "OUT = (T)t->sizes[1];",
        "OUT = (float)(n * t->n + 1);",
        "OUT = static_cast<float>((n - 1) / 2) + v;",
        "OUT = Take((float)counts.GetValue(0));",
        "OUT = static_cast<float>(counts[8].GetValue(0));",
        "OUT = (float)(uint8_t)n;",
        "OUT = (float)(n > 2);",
        "OUT = (float)(half)n;",
        "uint32_t local = 64; OUT = (float)local;",
        "counts.SetValue(0, (uint32_t)v);",
        "counts.SetValue(0, static_cast<uint64_t>(v * 2.0f));",
        "floats.SetValue(0, n);",
    ],
    "double": [
        "OUT = (double)v / 3;",
        "double wide = v; t->scale = wide;",
        "OUT = v * t->scale;",
        "OUT = t->scale;",
        "OUT = t->scale > 0;",
    ],
    "half": [
        "OUT = h + h;",
        "OUT = h * 2;",
        "OUT = h != t->h;",
        "t->h += h;",
        "OUT = 1.0f / halves.GetValue(0);",
        "OUT = t->h * v;",
    ],
    "bfloat16_t": ["OUT = (float)b;", "OUT = ((bfloat16_t*)out)[n] * b;", "*(__gm__ bfloat16_t*)x = v;"],
    "host function": ["OUT = Host(v);", "OUT = HostTemplate(v);", "Plain plain;", "OUT = expf(v);"],
    "plain pointer": [
        "float* p = (__gm__ float*)x; OUT = *p;",
        "uint8_t* p = x; OUT = *p;",
        "OUT = *reinterpret_cast<float*>(x);",
    ],
}
ACCEPTED = [
    "OUT = v / (float)(int32_t)n;",
    "OUT = (float)1.0 / n;",
    "OUT = n;",
    "Holder holder; OUT = holder.many[1].n;",
    "OUT = Take(n) + Take(n * 2);",
    "float direct(n); OUT = direct;",
    "OUT = (float)(v / n) + static_cast<float>(n * t->n * v);",
    "OUT = (float)(v > 0 ? n : 0.5f);",
    "OUT = PRODUCT(n, t->n) * v + sizeof(T) * n;",
    "if (v > 0) n *= v;",
    "OUT = (uint32_t)(int32_t)v * v;",
    "counts.SetValue(0, (int32_t)v);",
    "const uint32_t four = 4; OUT = (float)four + (float)sizeof(T) + (float)SIZES[1] + (float)Twice(3);",
    "constexpr Tiling fixed = {3, {4, 5}}; OUT = (float)fixed.n + (float)fixed.sizes[1];",
    "OUT = (float)std::numeric_limits<uint32_t>::max() + (float)std::max(SIZES[0], 4u);",
    "OUT = v * 0.5 + v * PI + (float)(PI / 2) + (v > 0.5);",
    "Tiling copy = *t; t->scale = copy.scale;",
    'if (n == 0) printf("%f %f %u", v, h, n);',
    "OUT = sqrt(v) + std::ceil(v) + std::log(v) + std::pow(v, 2) + std::min(n, 3u);",
    "OUT = (float)h * (float)t->h + v / static_cast<float>(halves.GetValue(0)) + float(h) * v;",
    "OUT = (float)halves[0].GetValue(0) * v + (float)(t)->h * v + (T)*&h * v;",
    "OUT = (float)h > (float)t->h;",
    "OUT = h; t->h = v; t->h = (half)1 + (half)2;",
    "OUT = ToFloat(b) > ToFloat(ToBfloat16(v));",
    "*(__gm__ bfloat16_t*)x = 1.0f; bool never = false; if (never) OUT = (float)b;",
    "if (false) OUT = (float)n;",
    "OUT = Chosen(n) + Both(v) + Twice(n) + [&] { return v; }();",
    "Outer outer, other = outer; Marked marked(n); OUT = marked.Get() + other.inner.n;",
    "__gm__ float* p = (__gm__ float*)x; float* own = out; OUT = *p + *reinterpret_cast<int*>(own);",
    "float unused[10000]; OUT = v;",
]


def source(statements, start=START, end=END):
    lines = [f"{{ {text.replace('OUT', f'out[{i}]')} }}" for i, text in enumerate(statements)]
    return start + "\n".join(lines) + "\n" + end


def refusals(text, **options):
    """The messages by line."""
    with pytest.raises(davsim.Error) as error:
        davsim.compile(kernel_file(text), **options)
    return {int(line): message for line, message in re.findall(r"\.cpp:(\d+): error: (.*)", str(error.value))}


def test_each_fault_is_refused_at_its_line(monkeypatch):
    monkeypatch.setattr("davsim.frontend.source.diagnostics._MOST_ERRORS", 100)
    faults = [(words, text) for words, texts in REFUSED.items() for text in texts]
    found = refusals(source(text for _, text in faults))
    first = START.count("\n") + 1
    assert [text for i, (words, text) in enumerate(faults) if words not in found.pop(first + i, "")] == []
    assert found == {}


def test_the_near_misses_compile():
    assert davsim.compile(kernel_file(source(ACCEPTED))).core == "vector"


CCE = 'extern "C" __global__ [aicore] void k(__gm__ float* out, __gm__ bfloat16_t* b, uint32_t n) {\n'


@pytest.mark.parametrize("chip", ["910A", "910B3"])
def test_plain_cce_has_the_same_rules(chip):
    found = refusals(source(["OUT = (float)n;", "OUT = b[0];", "OUT = 1.0f / n;"], CCE, "}"), chip=chip)
    assert sorted(found) == [2, 3]


def table(name, floats):
    return f"float {name}[{floats}]; for (int i = 0; i < {floats}; i++) {name}[i] = i * out[63]; OUT = {name}[n];"


def test_variables_share_the_stack_only_if_they_live_apart():
    out = np.ones(64, "f4")
    assert (
        compile_text(source([table("a", 6000), table("c", 6000)], CCE, "}"))
        .run(out, np.zeros(8, ml_dtypes.bfloat16), 7)
        .ok
    )
    assert list(out[:2]) == [7, 7]
    helper = f"[aicore] void Helper(__gm__ float* out, int n) {{ {table('a', 6000).replace('OUT', 'out[1]')} }}\n"
    found = refusals(source([f"{table('c', 3000)} Helper(out, c[n]); OUT = c[n + 1];"], helper + CCE, "}"))
    assert list(found) == [1]
    assert re.match(r"the stack frame needs at least 36,0\d\d bytes, and a core has 32,768", found[1])


def test_a_refusal_exits_2_with_the_line_and_the_way_round(cli):
    path = kernel_file(source(["OUT = (float)n;"], CCE, "}") + "\nint main() { k<<<1, nullptr, nullptr>>>(0, 0, 1); }")
    for finished in (cli("run --out out=f32[8] --arg b=bf16[8] --arg n=1", path), cli("exec", path)):
        assert finished.status == 2
        assert f"{path}:2: error: a cast between" in finished.err
        assert "{ out[0] = (float)n; }\n  fix: go through a signed integer" in finished.err
