"""`davsim build -- COMMAND`: a project's own build."""

import shutil
import sys
from pathlib import Path

import pytest

from davsim import ArgumentError
from davsim.hosts.libraries.toolkit import steps
from davsim.hosts.libraries.toolkit.arguments import parse
from davsim.isa.targets import load_machine
from support import lacking

WEIGH = 'ctypes.CDLL("./{}").call_weigh(out); show(stored())'
SETUP = """
from setuptools import Extension, setup
import torch_npu

setup(name="module", py_modules=[], ext_modules=[Extension("module", ["module.cpp"], libraries=["torch_npu"])])
"""


def require(*programs):
    for program in programs:
        if shutil.which(program) is None:
            lacking(program)


def test_cmake_with_a_static_library_of_kernels(cli, run):
    require("cmake", "make", "g++")
    built = cli("build -- sh -c", "cmake -S . -B build && cmake --build build")
    assert built.status == 0, built.out + built.err
    done = run(WEIGH.format("build/libweigh.so"))
    assert (done.status, done.shown) == (0, ["218"]), done.text


def test_setup_py(cli, folder, run):
    require("g++")
    (folder / "setup.py").write_text(SETUP)
    built = cli("build --", sys.executable, "setup.py", "build_ext", "--inplace")
    assert built.status == 0, built.out + built.err
    done = run("import module; module.call(out.value); show(stored())")
    assert (done.status, done.shown) == (0, ["42"]), done.text


def test_the_vendors_compiler(cli, run):
    flags = "-fPIC -shared -xcce -O2 -std=c++17 --cce-aicore-arch=dav-c220-vec -mllvm -cce-aicore-addr-transform"
    assert cli(f"build -- bisheng {flags} -DWEIGHT=7 host.cpp kernels.cpp -lruntime -o libweigh.so").status == 0
    done = run(WEIGH.format("libweigh.so"))
    assert (done.status, done.shown) == (0, ["32"]), done.text

    failed = cli(f"build -- bisheng {flags} host.cpp -o libweigh.so")
    assert (failed.status, "no file defines the kernel weigh" in failed.err) == (2, True)
    assert "davsim exec" in cli("build -- bisheng host.cpp -o program").err


def test_a_command_line_is_read_as_by_gcc(folder):
    (folder / "more.rsp").write_text('-D "TEXT=a b" -lm')
    asked = parse(
        ["-I", "a", "-isystemb", "-DON", "-DOFF=1", "-UOFF", "@more.rsp", "x.o", "-Wl,-z,now", "-o", "y", "-O3"]
    )
    assert asked.include_dirs == [folder / "a", folder / "b"]
    assert asked.defines == {"ON": "1", "TEXT": "a b"}
    assert (asked.for_linker, asked.output) == (["-lm", folder / "x.o", "-Wl,-z,now"], Path("y"))
    assert parse(["--cce-auto-sync=off"]).auto_sync is False


def test_the_architecture_chooses_the_cores():
    def core(option):
        return steps._core(parse([option]), load_machine("910B3"))

    cores = [core(f"--cce-aicore-arch=dav-c220{end}") for end in ("-vec", "-cube", "")]
    assert (cores, core("--npu-arch=dav-2201")) == (["vector", "cube", "mix"], None)
    with pytest.raises(ArgumentError, match="dav-3510 is not the architecture"):
        core("--npu-arch=dav-3510")
