"""Python programs that need no framework: `davsim exec PROGRAM.py`, its settings, and the flag for pytest."""

import json
import shutil

import pytest

from davsim import FileError
from davsim._python.settings import read_settings
from support import ROOT
from support.suites import davsim, python, run_suite

PROGRAM = """
import ctypes, sys
acl, kernels = ctypes.CDLL("libascendcl.so"), ctypes.CDLL("./libkernels.so")
x, y, words = ctypes.c_void_p(), ctypes.c_void_p(), (ctypes.c_float * 64)(*range(64))
acl.aclrtMalloc(ctypes.byref(x), 256, 0)
acl.aclrtMalloc(ctypes.byref(y), 256, 0)
acl.aclrtMemcpy(x, 256, words, 256, 1)
try:
    getattr(kernels, f"launch_{sys.argv[1]}")(None, x, y, 64)
    print("launched")
except Exception:
    print("swallowed")
acl.aclrtSynchronizeStream(None)
acl.aclrtMemcpy(back := (ctypes.c_float * 64)(), 256, y, 256, 2)
sys.exit(list(back) != list(words))
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    shutil.copy(ROOT / "tests/hosts/pytorch/suite/kernels.cpp", folder)
    (folder / "main.py").write_text(PROGRAM)
    done = davsim(folder, "build", "kernels.cpp", "-o", "libkernels.so")
    assert done.returncode == 0, done.stderr
    return folder


def test_a_right_program_passes(built):
    done = davsim(built, "exec", "main.py", "--chip", "910B2", "--json", "out.json", "--", "copy")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "davsim: passed: 1 launch on 910B2" in done.stdout
    (launch,) = json.loads((built / "out.json").read_text())["launches"]
    assert (launch["file"], launch["line"]) == (str(built / "main.py"), 9)


def test_a_program_that_fails_by_itself_is_told_what_is_odd(built):
    (built / "short.py").write_text(
        PROGRAM.replace("x, y, 64)", "x, y, 32)").replace("try:", "acl.aclrtMemset(y, 256, 0, 256)\ntry:")
    )
    done = davsim(built, "exec", "short.py", "--", "copy")
    assert done.returncode == 1
    assert all(part in done.stdout for part in ("bytes never read: ", "[128:256]", "1. kernels.cpp:")), done.stdout


def test_an_error_fails_a_program_that_succeeds(built):
    done = davsim(built, "exec", "main.py", "--", "racy")
    assert done.returncode == 1
    assert all(part in done.stdout for part in ("error[race]", "kernels.cpp:14", "launched from main.py:9"))


def test_what_davsim_cannot_do_is_raised_at_the_call_and_cannot_be_swallowed(built):
    (built / "kernels.cpp").rename(built / "moved.cpp")
    try:
        done = davsim(built, "exec", "main.py", "--", "copy")
    finally:
        (built / "moved.cpp").rename(built / "kernels.cpp")
    assert (done.returncode, done.stdout.split()[0]) == (2, "swallowed")
    assert "kernels.cpp" in done.stderr


@pytest.mark.parametrize(
    ("program", "status", "words"),
    [
        ("assert __name__ == '__main__'", 0, "no kernel was launched"),
        ("import ctypes; ctypes.CDLL('./libkernels.so')", 2, "no kernel was launched"),
        ("raise ValueError('my own')", 1, "ValueError: my own"),
        ("import sys; sys.modules['torch'] = None; import torch_npu", 2, "pip install 'davsim[torch]'"),
    ],
)
def test_how_a_program_ends(built, program, status, words):
    (built / "short.py").write_text(program)
    done = davsim(built, "exec", "short.py")
    assert done.returncode == status
    assert words in done.stdout + done.stderr


def test_flags_for_a_build_are_refused(cli):
    done = cli("exec main.py -D N=1")
    assert done.status == 2
    assert "davsim build" in done.err


def test_a_file_answers_for_what_it_launches_when_imported(built):
    (built / "test_script.py").write_text(PROGRAM.replace("sys.argv[1]", "'racy'").replace("sys.exit", "bool"))
    suite = run_suite(built, "--davsim-npu", "test_script.py")
    assert suite.status != 0
    assert "error[race]" in suite.out


def test_nothing_happens_unless_asked(tmp_path):
    (tmp_path / "test_plain.py").write_text(
        "import importlib.util, os, sys\n"
        "def test_plain():\n"
        "    assert not importlib.util.find_spec('torch_npu') and 'DAVSIM_PLATFORM' not in os.environ\n"
        "    assert not [name for name in sys.modules if name.startswith(('davsim.hosts', 'torch'))]\n"
    )
    assert run_suite(tmp_path).failures == {"test_plain": ""}


def test_a_real_torch_npu_that_is_in_use_is_not_replaced(tmp_path):
    (tmp_path / "torch_npu.py").write_text("")
    done = python(tmp_path, "-c", "import torch_npu, davsim; davsim.use_npu()")
    assert "torch_npu is already imported" in done.stderr


# Settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_come_from_the_nearest_table(tmp_path, encoding):
    inner = tmp_path / "package" / "tests"
    inner.mkdir(parents=True)
    (inner.parent / "pyproject.toml").write_text("[tool.ruff]\n")
    table = '[tool.davsim]\r\nchip = "910B2"\r\naccepted = "known.toml"\r\nwarnings-as-errors = true\r\n'
    (tmp_path / "pyproject.toml").write_text(f"{table}limits = {{ instructions = 1e8 }}\r\n", encoding=encoding)
    settings = read_settings(inner)
    options = settings.run_options()
    assert (settings.chip, options.accepted) == ("910B2", str(tmp_path / "known.toml"))
    assert (options.limits.instructions, options.warnings_as_errors) == (100_000_000, True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('chips = "910B2"', "did you mean 'chip'"),
        ('chip = "910Z"', "910Z"),
        ("limits = { instruction = 5 }", "did you mean 'instructions'"),
        ('suppress = ["rase"]', "did you mean 'race'"),
        ('kernel = "add.cpp"', "unknown key 'kernel'"),
    ],
)
def test_a_wrong_setting_names_its_file(tmp_path, line, words):
    (tmp_path / "pyproject.toml").write_text(f"[tool.davsim]\n{line}\n")
    with pytest.raises(FileError, match=rf"pyproject.toml: \[tool.davsim\]: .*{words}"):
        read_settings(tmp_path)
