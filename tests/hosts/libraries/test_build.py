"""`davsim build SOURCE...`, and the libraries that it makes."""

import pytest

from davsim.frontend.clang import toolchain
from davsim.hosts.cxx import compiler
from davsim.hosts.libraries import bindings, manifest
from support.suites import python, require_torch

BUILD = "build host.cpp kernels.cpp -o libweigh.so"
WEIGH = 'ctypes.CDLL("./libweigh.so").call_weigh(out); show(stored())'


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_launches_by_name_take_the_options_of_their_own_library(cli, run):
    assert "with 3 kernels" in cli(BUILD).out
    assert cli("build host.cpp kernels.cpp -D WEIGHT=1000 -o libheavy.so").status == 0
    done = run("""
light, heavy = ctypes.CDLL("./libweigh.so", ctypes.RTLD_GLOBAL), ctypes.CDLL("./libheavy.so")
for call in (light.call_weigh, heavy.call_weigh, light.call_guarded):
    call(out)
    show(stored())
light.aclrtlaunch_weigh(1, None, out, -3, ctypes.c_float(0.5), (ctypes.c_int32 * 2)(8, 1))
show(stored(), light.vector_cores())
""")
    assert (done.status, done.shown) == (0, ["218", "2018", "220", "-295 40"]), done.text


def test_a_second_build_compiles_nothing(cli, folder, monkeypatch):
    cli(BUILD)
    runs, clang = [], toolchain.clang
    monkeypatch.setattr(toolchain, "clang", lambda arguments, *text: runs.append(arguments) or clang(arguments, *text))
    assert cli(BUILD).status == 0
    assert [arguments for arguments in runs if not {"-E", "-xassembler"} & set(arguments)] == []


def test_the_workspace_is_split_as_by_the_vendors_entry(cli, folder, run):
    edit(folder / "kernels.cpp", "GM_ADDR out, int16_t count, float factor, Pair pair) {", "GM_ADDR out) {\n#if 0")
    edit(folder / "kernels.cpp", "pair.second);", "pair.second);\n#endif")
    edit(folder / "CMakeLists.txt", "-DWEIGHT=100", "-DHAVE_WORKSPACE -DHAVE_TILING")
    assert cli("build kernels.cpp -o libsplit.so").status == 0
    done = run("""
ctypes.CDLL("./libsplit.so").aclrtlaunch_split(1, None, out, ctypes.c_void_p(out.value + 32), None)
show(stored(), stored(64))
""")
    assert (done.status, done.shown) == (0, [f"32 {32 + (16 << 20)}"]), done.text


def test_an_edited_kernel_runs_until_its_parameters_change(cli, folder, run):
    cli(BUILD)
    edit(folder / "kernels.cpp", "+ pair.second", "- pair.second")
    done = run(WEIGH)
    assert (done.status, done.shown) == (0, ["212"]), done.text
    assert "kernels.cpp was edited after libweigh.so was built" in done.text

    edit(folder / "kernels.cpp", "int32_t first, second;", "int32_t second, first;")
    done = run(WEIGH)
    assert done.status == 2
    assert "kernels.cpp:13: the parameters of weigh have changed" in done.text


def test_a_library_of_another_version_is_refused(cli, run, monkeypatch):
    monkeypatch.setattr(manifest, "version", lambda: "0.0.1")
    cli(BUILD)
    done = run(WEIGH)
    assert done.status == 2
    assert "libweigh.so was built by davsim 0.0.1" in done.text


def test_a_call_that_is_only_declared_is_an_error_when_it_is_made(cli, folder, run):
    cli(BUILD)
    done = run('ctypes.CDLL("./libweigh.so").unmap()')
    assert done.status == 2
    assert "host.cpp:16: aclrtUnmapMem is not modelled" in done.text

    alone = python(folder, "-c", 'import ctypes; ctypes.CDLL("./libweigh.so").call_weigh(None)')
    assert (alone.returncode, "davsim.use_npu()" in alone.stderr) == (2, True)


def test_a_python_module_may_hold_its_kernel(cli, run):
    assert cli("build module.cpp -o module.so").status == 0
    done = run("import module; module.call(out.value); show(stored())")
    assert (done.status, done.shown) == (0, ["42"]), done.text
    assert "left out" not in done.text


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("build host.cpp -o libweigh.so", "no file defines the kernel weigh"),
        ("build undefined.cpp -o libweigh.so", "absent(int)"),
        ("build absent.cpp -o libweigh.so", "absent.cpp: no such file"),
        ("build host.cpp", "name the library with -o"),
        ("build host.cpp -o host.cpp", "would overwrite"),
        ("build host.cpp -L absent -o libweigh.so", "absent: no such folder"),
        ("build -o libweigh.so -- make", "it alone names"),
        ("build -- no-such-command", "no-such-command: cannot run it"),
    ],
)
def test_what_cannot_be_built_is_said_and_the_old_library_stays(cli, folder, line, words):
    (folder / "undefined.cpp").write_text("int absent(int);\nint present() { return absent(1); }")
    (folder / "libweigh.so").write_text("old")
    done = cli(line)
    assert (done.status, words in done.err) == (2, True), done.err
    assert (folder / "libweigh.so").read_text() == "old"


def test_a_binding_says_what_to_install(cli, folder, monkeypatch):
    monkeypatch.setattr(bindings, "torch_folder", lambda: None)
    assert "PyTorch is not installed" in cli("build binding.cpp -o libparts.so").err
    monkeypatch.setattr(bindings, "torch_folder", lambda: folder)
    monkeypatch.setattr(compiler, "has_libstdcxx", lambda: False)
    assert "install g++" in cli("build binding.cpp -o libparts.so").err


def test_the_headers_for_torch_npu(cli, run):
    require_torch()
    built = cli("build binding.cpp kernels.cpp -o libparts.so")
    assert built.status == 0, built.err
    done = run("""
import torch
torch.ops.load_library("libparts.so")
torch.npu.config.allow_internal_format = True
parts, x = torch.ops.parts, torch.ones(20, 40, dtype=torch.half).npu()
show(parts.on_second_stream(torch.empty(1, dtype=torch.int64, device="npu")).item())
show(parts.tiled_sizes(x))
alias = parts.alias(x.t())
x.add_(1)
show(alias.stride(), alias.sum().item())
try:
    parts.built_in(x)
except NotImplementedError as error:
    show("Abs has none" in str(error))
""")
    assert (done.status, done.shown) == (0, ["220", "[3, 2, 16, 16]", "(1, 40) 1600.0", "True"]), done.text
