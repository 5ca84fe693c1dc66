"""Building leaves."""

import pytest

from davsim.base.errors import CompileError
from davsim.frontend.source import precompiled
from davsim.hosts.tasks.leaves import Leaf, build_leaves
from davsim.isa.targets import load_machine
from davsim.languages.pto.checkout import PtoHeaders
from support.tasks import new_graph, task, tensor

HEADER = "#pragma once\nnamespace pto { template <class T> [aicore] void fill(__gm__ T* y, T value) { *y = value; } }\n"
LEAF = '{}#include <pto/pto-inst.hpp>\n\nextern "C" [aicore] void entry(__gm__ float* y) {{\n  {};\n}}\n'


def build(folder, *texts):
    (folder / "include/pto").mkdir(parents=True)
    (folder / "include/pto/pto-inst.hpp").write_text(HEADER)
    (folder / "include/framework.h").write_text("#include <pto/pto-inst.hpp>\nusing pto::renamed_since;\n")
    (folder / "include/macros.h").write_text("#define VALUE 2.0f\n")
    headers, leaves = PtoHeaders(folder, "PTO", "it needs commit 1234"), []
    for number, text in enumerate(texts):
        (folder / f"leaf{number}.cpp").write_text(text)
        leaves.append(Leaf(folder / f"leaf{number}.cpp", "entry", "vector", (headers.include_folder(),), ()))
    return list(build_leaves(leaves, load_machine("910B3"), headers).values())


def test_leaves_share_their_precompiled_headers_and_keep_their_lines(tmp_path, monkeypatch):
    used, original = [], precompiled._precompiled
    monkeypatch.setattr(precompiled, "_precompiled", lambda *given: used.append(original(*given)) or used[-1])
    first = LEAF.format("", "pto::fill(y, 1.0f)")
    second = LEAF.format("// A comment.\n" * 20 + '#include "macros.h"\n', "pto::fill(y, VALUE)")
    programs, graph = build(tmp_path, first, second), new_graph()
    y, values = tensor(graph, "y", [0])
    graph.run([task(number, program, y) for number, program in enumerate(programs)])
    (race,) = graph.result().findings
    assert len(used) == 2 and used[0] == used[1] and values[0] == 2
    assert [(place.line, place.note) for place in race.locations if place.file.endswith(".cpp")] == [
        (4, "write"),
        (25, "write"),
    ]


def test_headers_that_do_not_fit_are_told_from_a_slip_in_the_leaf(tmp_path):
    with pytest.raises(CompileError, match=r"(?s)are of the wrong age: it needs commit 1234.*renamed_since"):
        build(tmp_path / "old", LEAF.format('#include "framework.h"\n', "pto::fill(y, 1.0f)"))
    with pytest.raises(CompileError, match=r"(?s)TNEW.*may be of the wrong age"):
        build(tmp_path / "newer", LEAF.format("", "pto::TNEW(y)"))
    with pytest.raises(CompileError, match="undeclared identifier 'typo'") as raised:
        build(tmp_path / "slip", LEAF.format("", "*y = typo"))
    assert "wrong age" not in str(raised.value)
