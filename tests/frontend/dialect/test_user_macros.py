"""No macro of the user's breaks our headers."""

import numpy as np
import pytest

import davsim
from davsim.frontend.source import precompiled
from davsim.frontend.source.unit import Source, preprocess
from davsim.hosts.cxx import compiler
from davsim.hosts.projects.headers import HOST_FOLDERS, host_folders
from support.kernels import kernel_file

NAMES = """A B C D E F H I K L M N P Q R S T U V W X Y Z a b c d e f h i j k m n p r s t v w x y z
SCALE BITS NZ ND GM UB L1 MAX MIN FLOAT SIZE TILE BLOCK ROWS COLS EPS AIV AIC MIX NORMAL size count rows cols value type
data index offset length mask dst src mode id rank min max abs inc dec scale width height stride shape first last
left right begin end bytes copy name key flag""".split()  # noqa: SIM905
MACROS = dict.fromkeys(NAMES, "(3)")
CCE = """extern "C" __global__ __aicore__ void entry(__gm__ float* result) {
  assert(T == 3, "%d", value);
  result[0] = T * M + size;
}
"""
ASCENDC = """#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "op_kernel/math_util.h"
struct Plan { int32_t lanes; };
extern "C" __global__ __aicore__ void entry(GM_ADDR result) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  AscendC::TPipe flow;
  AscendC::TBuf<> store;
  flow.InitBuffer(store, 32);
  AscendC::GlobalTensor<float> whole;
  whole.SetGlobalBuffer((__gm__ float*)result);
  if ASCEND_IS_AIV {
    AscendC::Duplicate(store.Get<float>(), float(T * M + size), 8);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(whole, store.Get<float>(), 8);
  }
}
"""
DEFINITIONS = "".join(f"#define {name} {value}\n" for name, value in MACROS.items())


@pytest.mark.parametrize("kernel", [CCE, ASCENDC], ids=["cce", "ascendc"])
@pytest.mark.parametrize("way", ["option", "header"])
def test_a_hundred_short_names(kernel, way):
    assert len(MACROS) >= 100
    if way == "option":
        compiled = davsim.compile(kernel_file(kernel), defines=MACROS)
    else:
        compiled = davsim.compile(kernel_file(f'#include "{kernel_file(DEFINITIONS, ".h")}"\n{kernel}'))
    result = np.zeros(8, "f4")
    assert compiled.run(result).ok
    assert result[0] == 3 * 3 + 3


def test_the_precompiled_header_is_the_same():
    plain, shielded = (preprocess(Source(kernel_file(ASCENDC), (), macros), "vector").text for macros in ({}, MACROS))
    end = precompiled._END_OF_HEADERS.search(plain).end()
    assert shielded[:end] == plain[:end]


def test_an_operators_host_code_reads_the_same():
    path = kernel_file('#include "register/op_def_registry.h"\n#include "tiling/tiling_api.h"\n')
    flags = ["-include", str(HOST_FOLDERS[0] / "prelude.h")]
    plain, shielded = (compiler.preprocess(Source(path, host_folders(), macros), *flags) for macros in ({}, MACROS))
    assert shielded.split() == plain.split()


def test_a_macro_with_parameters():
    macros = "#define Ceil(a) ((a) + 1)\n#define CeilDiv(a) (a)\n#define Init() 1\n#define T 1\n#define M 1\n"
    kernel = ASCENDC.replace("+ size", "+ Ceil(2)")
    result = np.zeros(8, "f4")
    davsim.compile(kernel_file(f'#include "{kernel_file(macros, ".h")}"\n{kernel}')).run(result)
    assert result[0] == 4


def test_macros_that_configure_our_headers_still_do():
    kernel = kernel_file(CCE)
    defines = {"T": 4, "M": 1, "size": 1, "value": 1}
    assert not davsim.compile(kernel, defines=defines).run(np.zeros(8, "f4")).ok
    assert davsim.compile(kernel, defines={**defines, "NDEBUG": 1}).run(np.zeros(8, "f4")).ok


def test_the_host_side_of_a_program(cli):
    program = """#include "acl/acl.h"
        extern "C" __global__ __aicore__ void entry(__gm__ float* result) { result[0] = T; }
        int main() {
          void* memory; float back = 0;
          aclInit(nullptr); aclrtSetDevice(0); aclrtMalloc(&memory, 4, ACL_MEM_MALLOC_HUGE_FIRST);
          entry<<<1, nullptr, nullptr>>>((float*)memory);
          aclrtSynchronizeStream(nullptr);
          aclrtMemcpy(&back, 4, memory, 4, ACL_MEMCPY_DEVICE_TO_HOST);
          aclrtFree(memory); aclrtResetDevice(0); aclFinalize();
          return back != size;
        }"""
    finished = cli("exec", kernel_file(program), *(f"-D{name}=3" for name in NAMES))
    assert finished.status == 0, finished.out + finished.err
