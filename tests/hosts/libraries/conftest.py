import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.suites import davsim


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a copy of sources/."""
    shutil.copytree(Path(__file__).with_name("sources"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder):
    """Runs Python code after sources/device.py, under `davsim exec`."""

    def run_code(code):
        (folder / "main.py").write_text(f"from device import *\n{code}")
        done = davsim(folder, "exec", "main.py", "--no-timing")
        shown = re.findall(r"^shown: (.*)", done.stderr, re.MULTILINE)
        return SimpleNamespace(status=done.returncode, text=done.stdout + done.stderr, shown=shown)

    return run_code
