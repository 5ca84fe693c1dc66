"""The vendor's PyPTO."""

import importlib.util
from pathlib import Path

import pytest

from support import lacking, pto_include
from support.suites import davsim, run_suite

# The only headers that a package offers are newer than PyPTO. They lack one name, which only convolutions use.
ENTRY_HEADER = '#include "{}"\nnamespace pto {{ template <class Tile> void TSETFMATRIX(Tile&); }}\n'


def test_functions(tmp_path, monkeypatch):
    if importlib.util.find_spec("pypto") is None:
        lacking("pypto")
    packaged, mended = Path(pto_include()).resolve(), tmp_path / "pto-isa/include/pto"
    mended.mkdir(parents=True)
    for path in (packaged / "pto").iterdir():
        if path.name == "pto-inst.hpp":
            (mended / path.name).write_text(ENTRY_HEADER.format(path))
        else:
            (mended / path.name).symlink_to(path)
    monkeypatch.setenv("PTO_TILE_LIB_CODE_PATH", str(tmp_path / "pto-isa"))
    suite = run_suite(tmp_path, "--noconftest", Path(__file__).with_name("suite.py"))
    assert suite.status == 0, suite.out


@pytest.mark.parametrize(
    ("version", "cause"), [("0.2.0", "has no simulation that computes values"), ("9.0", "has not been tested")]
)
def test_a_release_that_could_leave_outputs_unchanged_is_refused(tmp_path, version, cause):
    (tmp_path / "pypto.py").touch()
    (tmp_path / f"pypto-{version}.dist-info").mkdir()
    (tmp_path / f"pypto-{version}.dist-info/METADATA").write_text(f"Name: pypto\nVersion: {version}\n")
    (tmp_path / "program.py").write_text("try:\n    import pypto\nexcept Exception:\n    pass\n")
    done = davsim(tmp_path, "exec", "program.py")
    assert done.returncode == 2 and f"pypto {version} {cause}" in done.stderr


def test_a_program_that_runs_no_graph_is_not_judged(tmp_path):
    (tmp_path / "simpler.py").touch()
    (tmp_path / "program.py").write_text("import simpler\n")
    done = davsim(tmp_path, "exec", "program.py")
    assert done.returncode == 2 and "no kernel was launched" in done.stdout + done.stderr
