"""What TileLang-Ascend's templates and its JIT need. It has no package for x86-64, so none of it is here."""

import pytest

import davsim
from support.suites import davsim as run_davsim

TEMPLATES = """
#include "kernel_operator.h"
#include "shmem.h"
template <class T> __aicore__ void put(__gm__ T* to) { aclshmemx_mte_put_nbi(to, to, 8, 1, EVENT_ID0); }
template <pipe_t pipe> __aicore__ void signal(int flag) { set_intra_block(pipe, flag), wait_intra_block(pipe, flag); }
"""
EMITTED = """
#include "templates.h"
#include "acl/acl.h"
#include <runtime/rt_ffts.h>

extern "C" __global__ __aicore__ void main_kernel(GM_ADDR A_handle, uint64_t fftsAddr) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  CALL;
  AscendC::printf("block %d of the kernel\\n", int(AscendC::GetBlockIdx()));
}

extern "C" void call(uint8_t* A_handle, aclrtStream stream) {
  uint32_t fftsLen{0};
  uint64_t fftsAddr{0};
  rtGetC2cCtrlAddr(&fftsAddr, &fftsLen);
  main_kernel<<<2, nullptr, stream>>>(A_handle, fftsAddr);
}
"""
JIT = """
import ctypes, os, subprocess

is_caching = True


def disable_cache():
    global is_caching
    is_caching = False


def load(source):
    home = os.environ["ASCEND_HOME_PATH"]
    flags = f"--npu-arch=dav-2201 -O2 -xasc -I{home}/include -Ishmem -DCALL= -L{home}/lib64 -lruntime -fPIC --shared"
    subprocess.run(["bisheng", *flags.split(), source, "-o", "kernel.so"], check=True)
    return ctypes.CDLL("./kernel.so")
"""
PROGRAM = """
import ctypes, shutil
before = shutil.which("g++")
import tilelang

assert not tilelang.is_caching and shutil.which("g++") == before
library = tilelang.load("emitted.cpp")
library.aclrtSetDevice(0)
library.call(None, None)
"""


@pytest.fixture
def folder(tmp_path):
    """Its shmem library has the layout of the vendor's, and overloads on address spaces as that does."""
    (tmp_path / "shmem/device/gm2gm").mkdir(parents=True)
    (tmp_path / "shmem/shmem.h").write_text("void get(__gm__ float*) {}\nvoid get(__ubuf__ float*) {}\n")
    for name, text in {
        "templates.h": TEMPLATES,
        "emitted.cpp": EMITTED,
        "tilelang.py": JIT,
        "main.py": PROGRAM,
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_a_jit_finds_the_compiler_and_launches_what_it_built(folder):
    done = run_davsim(folder, "exec", "main.py")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "block 1 of the kernel" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("put(A_handle)", "'aclshmemx_mte_put_nbi' communicates between devices"),
        ("signal<PIPE_V>(0)", "'set_intra_block' belongs to a later architecture"),
    ],
)
def test_what_the_templates_only_name_is_an_error_when_it_is_used(folder, call, message):
    with pytest.raises(davsim.Error, match=message):
        davsim.compile(folder / "emitted.cpp", defines={"CALL": call})
