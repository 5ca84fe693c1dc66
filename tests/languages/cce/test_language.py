"""Device printf and assertions, CCE's own syntax, and what is said of source that cannot be built."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import davsim
from davsim.frontend.source import syntax
from davsim.languages.cce.language import LANGUAGE
from support.kernels import compile_body, compile_text, kernel_file, lines

X = np.arange(8, dtype=np.float32)


def test_printf_formats_as_c_does(capsys):
    body = r"""
        printf("plain\n");
        printf("[%5d|%-5d|%05u|%x|%lld|%c|%%]\n", -12, 12, 12u, -1, -(1ll << 40), 'k');
        cce::printf("[%8.3f|%e|%g|%g|%*d|%.2s]\n", x[3], 0.5, (half)1.5, (bfloat16_t)2.f, 4, 7, "text");
        printf("block %ld\n", get_block_idx());"""
    assert compile_body(body).run(X, X, block_dim=2).findings == []
    text = "plain\n[  -12|12   |00012|ffffffff|-1099511627776|k|%]\n[   3.000|5.000000e-01|1.5|2|   7|te]\n"
    assert capsys.readouterr().out == f"{text}block 0\n{text}block 1\n"


def test_a_format_that_does_not_fit_is_a_warning(capsys):
    result = compile_body('printf("%d %s %n %d", 1.5, x, y);').run(X, X)
    assert [(finding.severity, lines(finding)) for finding in result.findings] == [("warning", {2})]
    assert capsys.readouterr().out == "%d %s %n %d"


def test_a_failed_assertion_stops_the_kernel():
    text = """#include <cassert>
    __global__ __aicore__ void k(int n) {
      assert(n != 1);
      assert(n != 2, "n is %d", n);
      if (n == 3) trap();
    }"""
    assert compile_text(text).run(0).ok
    for n, words in ((1, "assertion failed: n != 1"), (2, "n is 2"), (3, "aborted")):
        [finding] = compile_text(text).run(n).findings
        assert (finding.kind, lines(finding), words in str(finding)) == ("crash", {n + 2}, True)
    assert davsim.compile(kernel_file(text), defines={"NDEBUG": 1}).run(1).ok


def test_assembly_that_kernels_use_for_profiling():
    body = r"""uint64_t pc = 1, now;
        asm volatile("MOV %0, PC\n" : "+l"(pc));
        asm volatile("MOV %0, SYS_CNT\n" : "+l"(now));
        asm("nop");
        __asm__ __volatile__("" ::: "memory");
        assert(pc == 0);"""
    assert compile_body(body).run(X, X).ok


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("#include <pto/pto-inst.hpp>", {}, "include folder of your pto-isa with -I"),
        ("__global__ void k() {}", {"defines": {"__PTO_AUTO__": 1}}, "leave __PTO_AUTO__ undefined"),
        ("#if __NPU_ARCH__ == 3510\n__global__ void k() {}\n#endif", {}, "only for __NPU_ARCH__ == 3510"),
        ("__global__ void k() {}", {"defines": {"__NPU_ARCH__": 3510}}, "chooses another architecture"),
        ("__global__ __mix__(2, 1) void k() {}", {}, "write (1, 2)"),
    ],
)
def test_one_line_with_the_way_out(text, options, words):
    with pytest.raises(davsim.Error) as caught:
        davsim.compile(kernel_file(text), **options)
    assert words in str(caught.value)
    assert "\n" not in str(caught.value)


def test_names_of_a_later_chip_come_first_and_hide_nothing():
    with pytest.raises(davsim.Error) as caught:
        davsim.compile(kernel_file("__simd_vf__ void f() {}\n__global__ void k(__gm__ float8_e5m2_t* x) { oops; }"))
    mark, kind, fix, slip, *_ = str(caught.value).splitlines()
    assert "'__simd_vf__' belongs to a later architecture" in mark
    assert "'float8_e5m2_t' belongs to a later architecture" in kind
    assert "use the kernel's version" in fix
    assert "undeclared identifier 'oops'" in slip


def test_all_unknown_intrinsics_are_listed_once():
    names = [f"vnovel{i}" for i in range(12)]
    with pytest.raises(davsim.NotModelledError) as caught:
        compile_body("\n".join(f"{name}(x, 1);" for name in names * 2))
    assert [line.split("'")[1] for line in str(caught.value).splitlines()] == names
    assert f".cpp:13: error: '{names[-1]}'" in str(caught.value)


def test_a_cube_part_that_does_not_compile_is_not_left_out():
    with pytest.raises(davsim.CompileError, match="oops"):
        compile_body("#ifdef __DAV_CUBE__\noops();\n#else\nwait_flag_dev(0);\n#endif")


def test_each_core_has_its_own_number(capsys):
    compile_body('printf("%ld ", get_coreid());', core="mix").run(X, X, block_dim=3)
    assert len(set(capsys.readouterr().out.split())) == 9


SPACE = st.sampled_from(["", " ", "\n", "\n  "])
KERNELS = ["k", "::k", "a::b::k", "k<1>", "k<A<B<int>>>", "k<(1 > 2), 1 << 3>", "A<int>::k<f(1)>", "(*table[1])"]


@given(st.sampled_from(["{ ", "if (a < b) ", "else ", "; "]), st.sampled_from(KERNELS), SPACE, SPACE)
def test_a_launch_is_rewritten_around_its_whole_name(before, kernel, gap, inner):
    configuration = f"n >> 1,{inner}f(a, b), p->stream"
    text = syntax.for_device(
        f"{before}{kernel}{gap}<<<{configuration}>>>{gap}(x);", address_spaces=False, language=LANGUAGE
    )
    assert text == f"{before}::davsim_configure({configuration}) ? void() : {kernel}{gap}{gap}(x);"


@pytest.mark.parametrize("text", ['puts("k<<<1>>>(x)");', "friend S& operator<<<A<B<T>>>(S&, T);"])
def test_what_only_looks_like_a_launch_is_left(text):
    assert syntax.for_device(text, address_spaces=True, language=LANGUAGE) == text


def test_the_hosts_build_skips_device_bodies_and_keeps_the_lines():
    text = """struct S { __davsim_device__ S() : a{1}, b(2) { gone('}', "}"); } int a, b; };
    [aicore] constexpr int f() { return kept; }
    __davsim_host__ __davsim_device__ int g() { return kept; }
    __davsim_device__ void declared(); void h() { kept; }
    __davsim_kernel__ __davsim_device__ void k(P p = {}) {
# 40 "other.h"
      if (gone) { gone; }
    }"""
    result = syntax.for_host(text, address_spaces=False)
    assert (result.count("kept"), result.count("gone"), result.count("\n")) == (3, 0, text.count("\n"))
    assert 'k(P p = {}) {\n# 40 "other.h"\n' in result
    assert "a{1}, b(2) {" in result
