"""Runs pytest or a Python program in a process of its own, since torch's device cannot be taken back."""

import ast
import importlib.util
import re
import subprocess
import sys
from typing import NamedTuple
from xml.etree import ElementTree

from davsim.hosts.cxx.compiler import has_libstdcxx
from support import lacking


def require_torch():
    if importlib.util.find_spec("torch") is None or not has_libstdcxx():
        lacking("PyTorch or g++")


def require_triton():
    require_torch()
    if not all(map(importlib.util.find_spec, ("triton", "ascendnpuir"))):
        lacking("Triton-Ascend")


def functions_in(path):
    functions = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.FunctionDef))
    return {node.name: node for node in functions if node.name.startswith("test_")}


def assert_names_its_fault(path, name, text):
    """The failure of that test matches its docstring, and has each line that ends in `# !`."""
    node = functions_in(path)[name]
    assert re.search(ast.get_docstring(node), text, re.DOTALL), text
    lines = enumerate(path.read_text().splitlines()[node.lineno : node.end_lineno], node.lineno + 1)
    marked = [f"{path.name}:{number}" for number, line in lines if line.endswith("# !")]
    assert [place for place in marked if place not in text] == [], text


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
