import shutil
from pathlib import Path

import pytest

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
