"""Nothing outside a language's folder compares its name or its path."""

import ast
import re

from davsim.base.plugins import PACKAGE
from davsim.frontend.language import installed

FOLDERS = ("base", "isa", "frontend", "traces", "golden", "sim", "languages", "hosts", "_*")
EXEMPT = {
    "traces/stored/migration.py": "it reads what version 1 stored",
    "hosts/npu/__init__.py": "a framework's module may have the name of its language",
    "isa/vta/target.py": "the machine has the name of its language",
}


def modules():
    paths = (path for folder in FOLDERS for path in PACKAGE.glob(f"{folder}/**/*.py"))
    return {path.relative_to(PACKAGE): ast.parse(path.read_text()) for path in paths}


def strings(tree):
    """All but docstrings."""
    prose = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in prose)
    return [node for node in constants if isinstance(node.value, str | bytes)]


def is_language_attribute(node):
    return isinstance(node, ast.Attribute) and node.attr == "language"


def test_no_name_or_header_path_of_a_language_is_written_outside_its_folder():
    names = [language.name for language in installed()]
    assert {"ascendc", "cce", "pto", "vta"} <= set(names)
    found = [
        f"{path}:{node.lineno}: {node.value!r}"
        for path, tree in modules().items()
        if str(path) not in EXEMPT
        for node in strings(tree)
        for name in names
        if path.parts[:2] not in (("languages", name), ("hosts", name))
        and re.search(rf"^{name}$|(?<![\w.]){name}/|/{name}\b", str(node.value))
    ]
    assert not found


def test_nothing_compares_a_language():
    found = [
        f"{path}:{node.lineno}"
        for path, tree in modules().items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        for side in (node.left, *node.comparators)
        if is_language_attribute(side) or (getattr(side, "attr", "") == "name" and is_language_attribute(side.value))
    ]
    assert not found


def test_the_shared_headers_name_no_language_of_a_library():
    headers = list(PACKAGE.glob("frontend/include/**/*.h"))
    assert headers
    assert not [path for path in headers if re.search(r"AscendC::|ascendc/|pto/|pto::", path.read_text())]
