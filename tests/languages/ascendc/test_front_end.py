"""What is refused and how, kernel types, the table of the API, and whole programs."""

import csv
import re
import subprocess
import sys

import numpy as np
import pytest

import davsim
from davsim.languages.ascendc import api_table as ascendc_table
from davsim.languages.ascendc.includes import KERNEL_API
from support import EXAMPLES, ROOT, shared
from support.programs import execute

KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
{before}
extern "C" __global__ __aicore__ void {name}(GM_ADDR z) {{
    LocalTensor<float> a(TPosition::VECCALC, 0, 64);
    LocalTensor<bfloat16_t> b(TPosition::VECCALC, 256, 64);
{body}
}}
"""


def compiled(tmp_path, body, before="", name="kernel"):
    """The body starts on line 7."""
    path = tmp_path / "kernel.cpp"
    path.write_text(KERNEL.format(body=body, before=before, name=name))
    return davsim.compile(path)


def test_missing_names_are_listed_apart_from_mistakes(tmp_path):
    body = "GatherImpl(a);\nAscendC::Conv2D(a, a);\nAddd(a, a, a, 8);\nGatherImpl(a);"
    with pytest.raises(davsim.Error) as raised:
        compiled(tmp_path, body)
    lines = str(raised.value).splitlines()
    assert re.search(r":7: .*GatherImpl.* davsim lacks.*10", lines[0])
    assert re.search(r":8: .*Conv2D.* for other chips", lines[1])
    assert re.search(r":9: error: use of undeclared identifier 'Addd'", lines[2])


def test_a_type_that_the_chip_lacks_is_refused(tmp_path):
    with pytest.raises(davsim.Error, match=r"kernel.cpp:7: .*Add does not take this type on A2 and A3, only half, "):
        compiled(tmp_path, "Add(b, b, b, 64);")


@pytest.mark.parametrize("call", ["InitOutput(GlobalTensor<int8_t>(), 64)", "Fill(GlobalTensor<int64_t>(), 64, 0L)"])
def test_a_fill_takes_only_the_types_of_duplicate(tmp_path, call):
    with pytest.raises(davsim.Error, match=r"kernel.cpp:7: .*A fill of GM does not take this type"):
        compiled(tmp_path, f"{call};")


@pytest.mark.parametrize("call", ["Std::sqrt(int32_t{*z})", "Std::abs(*z)"])
def test_std_arithmetic_takes_fewer_types_than_the_plain_functions(tmp_path, call):
    assert compiled(tmp_path, f"*z = {call.removeprefix('Std::')};").run(np.ones(1, "u1")).ok
    with pytest.raises(davsim.Error, match=r"kernel.cpp:7: .*Std::\w+ takes only"):
        compiled(tmp_path, f"*z = {call};")


def test_nd_to_nz_in_l1_is_refused_for_64_bits(tmp_path):
    body = "DataCopy(LocalTensor<int64_t>(TPosition::A1, 0, 64), GlobalTensor<int64_t>(), Nd2NzParams());"
    with pytest.raises(davsim.Error, match="does not take 64-bit types"):
        compiled(tmp_path, body).run(np.ones(1, "u1"))


def test_a_cast_that_the_chip_lacks_is_refused_if_it_is_reached(tmp_path):
    kernel = compiled(tmp_path, "if (*z) Cast(b, a, RoundMode::CAST_NONE, 64);")
    assert kernel.run(np.zeros(1, "u1")).ok
    with pytest.raises(davsim.Error, match=r"kernel.cpp:7: error: Cast does not take this pair of types"):
        kernel.run(np.ones(1, "u1"))


def test_what_the_vendors_build_lets_through(tmp_path):
    before = (
        '#include "op_kernel/math_util.h"\n#include "op_kernel/platform_util.h"\n'
        "void stale_launcher(void* stream) { gone<<<1, nullptr,\nstream>>>(); }"
    )
    body = """uint64_t n = 33 ASSERT(n != 0);
        if (*z) Gather(a.ReinterpretCast<int64_t>(), a.ReinterpretCast<int64_t>(), a.ReinterpretCast<uint32_t>(), 0, 4);
        *z = Ops::Base::CeilAlign(n, Ops::Base::GetUbBlockSize());"""
    kernel, z = compiled(tmp_path, body, before), np.zeros(1, "u1")
    assert kernel.run(z).ok
    assert z[0] == 64
    with pytest.raises(davsim.Error, match=r"kernel.cpp:11: error: Gather does not take this type"):
        kernel.run(z)


def test_layouts(tmp_path):
    """The two worked examples of the manual."""
    body = """constexpr auto flat = MakeLayout(MakeShape(3, 4, 5), MakeStride(20, 5, Std::Int<1>{}));
        const auto nested = MakeLayout(MakeShape(MakeShape(2, 4), MakeShape(3, 5)),
                                       MakeStride(MakeStride(3, 6), MakeStride(1, 24)));
        z[0] = flat(MakeCoord(1, 2, 3)), z[1] = Crd2Idx(MakeCoord(11, 12), nested);
        z[2] = Std::get<1>(flat.GetShape());"""
    z = np.zeros(3, "u1")
    assert compiled(tmp_path, body).run(z).ok
    assert z.tolist() == [33, 129, 4]


def test_a_missing_header_of_the_users_own_is_an_error(tmp_path):
    with pytest.raises(davsim.Error, match=r"kernel.cpp:3: .*kernel_mine.h. file not found"):
        compiled(tmp_path, "", '#include "kernel_mine.h"')
    with pytest.raises(davsim.Error, match=r"kernel.cpp:3: tensor_api/tensor.h is part of .* later architecture"):
        compiled(tmp_path, "", '#include "tensor_api/tensor.h"')


def test_what_library_kernels_rely_on(tmp_path):
    before = (
        '#include "basic_api/kernel_operator_mm_intf.h"\n#include "lib/math/kernel_operator_sin_intf.h"\n'
        "using L = const LocalTensor<float>&;"
        "using Counted = void(L, L, L, const int32_t&);"
        "using Masked = void(L, L, L, uint64_t, uint8_t, const BinaryRepeatParams&);"
        "template <typename T> __aicore__ T AlignUp(T a, T b) { return a + b; }"
    )
    body = "LocalTensor<TensorTrait<float>> plain = a; if (*z) Abs(plain, plain, 8);"
    body += "Counted* add = Add; Masked* sub = Sub; *z = AlignUp(1, 2) + max(4, 2) + (int)sqrt(49.f) + abs(-1);"
    z = np.zeros(1, "u1")
    assert compiled(tmp_path, body, before, name="exp").run(z).ok
    assert z[0] == 15


@pytest.mark.parametrize(
    ("declaration", "core", "counts"),
    [
        ("", "vector", [2, 0]),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_VECTOR_CORE);", "vector", [2, 0]),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);", "cube", [0, 2]),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);", "mix", [2, 2]),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);", "mix", [4, 2]),
    ],
)
def test_kernel_types(tmp_path, declaration, core, counts):
    kernel = compiled(tmp_path, f"{declaration} z[(g_coreType == AIC) * 256 + GetBlockIdx() * 64] = 1;")
    z = np.zeros((2, 256), "u1")
    assert kernel.run(z, block_dim=2).ok
    assert (kernel.core, z.sum(1).tolist()) == (core, counts)


def test_a_kernel_type_outside_functions_holds_for_the_file(tmp_path):
    declaration = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);"
    assert compiled(tmp_path, "", f"namespace op {{ {declaration} }}").core == "cube"
    assert compiled(tmp_path, "", f"__aicore__ inline void unused() {{ {declaration} }}").core == "vector"


def test_the_table_is_current():
    assert (ROOT / "docs" / "ascendc-api.md").read_text() == ascendc_table.page()


def test_every_name_in_the_table_exists(tmp_path):
    names = [name for entry in ascendc_table.entries() if entry.topic in _BASIC_TOPICS for name in entry.names]
    code = "".join(path.read_text() for path in (KERNEL_API / "basic").glob("*.h"))
    macros = {*re.findall(r"#define (\w+)", code), "assert", "ascendc_assert"}
    uses = "".join(
        f"using AscendC::{name};" if name.startswith("Std::") else f"using ::{name};" for name in set(names) - macros
    )
    assert len(names) > 300
    assert compiled(tmp_path, "", f"namespace all {{ {uses} }}").name == "kernel"


def test_the_table_has_what_real_kernels_use():
    listed = set(re.findall(r"\w+", ascendc_table.page()))
    with shared("notes/ascendc_api.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["layer"].startswith("basic")]
    used = {re.split(r"\W", row["api"])[-1] for row in rows if int(row["kernels_using"]) >= 3}
    # The first is the host's; the others are parameters of high-level calls.
    assert used - listed <= {"DataType", "SelectWithBytesMaskShapeInfo", "DropOutShapeInfo"}


_BASIC_TOPICS = {path.read_text().partition("\n")[0][3:] for path in (KERNEL_API / "basic").glob("*.h")}

CPU_DEBUG_MAIN = """
#include <cstdio>
#include "tikicpulib.h"
extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR tiling);
int main() {
    float *x = (float*)AscendC::GmAlloc(4 * 999), *z = (float*)AscendC::GmAlloc(4 * 999);
    uint32_t* tiling = (uint32_t*)AscendC::GmAlloc(8);
    tiling[0] = 999, tiling[1] = 256;
    for (int i = 0; i < 999; i++) x[i] = i;
    AscendC::SetKernelMode(KernelMode::AIV_MODE);
    ICPU_RUN_KF(add, 3, (uint8_t*)x, (uint8_t*)x, (uint8_t*)z, (uint8_t*)tiling);
    printf("z[998] = %g\\n", z[998]);
    AscendC::GmFree(x), AscendC::GmFree(z), AscendC::GmFree(tiling);
}
"""


def test_a_cpu_debug_program(tmp_path):
    (tmp_path / "main.cpp").write_text(CPU_DEBUG_MAIN)
    files = [tmp_path / "main.cpp", EXAMPLES / "ascendc_add" / "add.cpp"]
    done = subprocess.run([sys.executable, "-m", "davsim", "exec", *files], capture_output=True, text=True, check=False)
    assert (done.returncode, "z[998] = 1996" in done.stdout) == (0, True), done.stdout + done.stderr


CALLS_ANOTHER_FILE = """
#include "acl/acl.h"
namespace mine { extern __aicore__ int twice(int); }
__global__ __vector__ void kernel(int n) { printf("twice is %d\\n", mine::twice(n)); }
int main() {
    aclrtSetDevice(0);
    kernel<<<1, nullptr, nullptr>>>(21);
    return aclrtSynchronizeDevice();
}
"""


def test_a_device_function_may_be_in_another_file(tmp_path, capfd):
    (tmp_path / "main.asc").write_text(CALLS_ANOTHER_FILE)
    (tmp_path / "twice.asc").write_text("namespace mine { __aicore__ int twice(int n) { return 2 * n; } }")
    alone = execute(capfd, tmp_path, tmp_path / "main.asc")
    assert (alone.status, "main.asc:4: error: device code calls 'mine::twice'" in alone.text) == (2, True), alone.text
    both = execute(capfd, tmp_path, tmp_path / "main.asc", tmp_path / "twice.asc")
    assert (both.status, "twice is 42" in both.text) == (0, True), both.text


STORES_GARBAGE = """
#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __vector__ void kernel(__gm__ float* z) {
    AscendC::InitSocState();
    AscendC::LocalTensor<float> a(AscendC::TPosition::VECCALC, 0, 16);
    AscendC::GlobalTensor<float> out;
    out.SetGlobalBuffer(z);
    AscendC::Duplicate(a, 1.f, 8);
    AscendC::Abs(a, a, 8);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(out, a, 16);
}
int main() {
    float *z, back[16];
    aclrtSetDevice(0), aclrtMalloc((void**)&z, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    kernel<<<1, nullptr, nullptr>>>(z);
    return aclrtSynchronizeDevice() | aclrtMemcpy(back, 64, z, 64, ACL_MEMCPY_DEVICE_TO_HOST);
}
"""


def test_automatic_barriers_do_not_shift_the_line_of_an_unwritten_read(tmp_path, capfd):
    (tmp_path / "main.asc").write_text(STORES_GARBAGE)
    (found,) = execute(capfd, tmp_path, tmp_path / "main.asc").findings
    assert (found["kind"], found["locations"][0]["line"]) == ("uninitialized", 12)
