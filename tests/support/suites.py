"""Runs pytest or a Python program in a process of its own, since torch's device cannot be taken back."""

import importlib.util
import subprocess
import sys
from typing import NamedTuple
from xml.etree import ElementTree

from davsim.hosts.cxx.compiler import has_libstdcxx
from support import lacking


def require_torch():
    if importlib.util.find_spec("torch") is None or not has_libstdcxx():
        lacking("PyTorch or g++")


def python(folder, *arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True)


def davsim(folder, *arguments):
    return python(folder, "-m", "davsim", *arguments)


class Suite(NamedTuple):
    status: int
    out: str
    failures: dict[str, str]
    """For each test, the text of its failure, or nothing."""


def run_suite(folder, *arguments):
    done = python(folder, "-m", "pytest", "-p", "no:cacheprovider", "--junitxml=junit.xml", *arguments)
    assert (folder / "junit.xml").exists(), done.stdout + done.stderr
    cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    failures = {}
    for case in cases:
        failures[case.get("name")] = failures.get(case.get("name"), "") + "".join(part.text or "" for part in case)
    (folder / "junit.xml").unlink()
    return Suite(done.returncode, done.stdout + done.stderr, failures)
