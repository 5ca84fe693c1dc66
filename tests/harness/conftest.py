import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from davsim._cli import main

DATA = Path(__file__).parent / "data"
CASE = """
kernel = "scale.cpp"
golden = "ref.py"

[args]
x = "f16[n]"
n = 1000

[outputs]
z = "f16[n]"
"""


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def data():
    return DATA


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with scale.cpp, ref.py and case.toml in it."""
    for name in ("scale.cpp", "ref.py"):
        shutil.copy(DATA / name, tmp_path)
    (tmp_path / "case.toml").write_text(CASE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(capfd):
    """Runs a command line in this process. A string is split at spaces."""

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        finished = Finished(status, *capfd.readouterr())
        assert "internal error" not in finished.out + finished.err, finished.out + finished.err
        return finished

    return run
