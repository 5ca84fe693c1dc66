"""Helpers that several test files share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared"


def shared(relative):
    """A path in ../shared. Where it is absent the test, or the whole module, skips; in CI it fails."""
    path = SHARED / relative
    if not path.exists():
        if os.environ.get("CI"):
            pytest.fail(f"{path} is missing")
        pytest.skip(f"{path} is absent", allow_module_level=True)
    return path


def lacking(what):
    """Skips for want of something optional. `.ci/run` installs all of those, and then forbids skipping."""
    pytest.skip(f"{what} is missing", allow_module_level=True)


def pto_include():
    return os.environ.get("DAVSIM_PTO_INCLUDE") or lacking("DAVSIM_PTO_INCLUDE, the folder of PTO's headers,")
