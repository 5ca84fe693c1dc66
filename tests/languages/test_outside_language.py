"""A language that another package installs goes through compiling, running, checking, timing and traces."""

from pathlib import Path

import numpy as np
import pytest

import davsim
from davsim._cli import main
from davsim.frontend.module import compile_ir
from davsim.frontend.program import Part, assemble
from davsim.isa.targets import load_machine
from davsim.sim.device import Device
from davsim.sim.language import Language
from davsim.sim.options import Options
from support.kernels import compile_text

TOY = Path(__file__).parents[1] / "support" / "toy"
FIX = "strips::hand_over(PIPE_MTE2, PIPE_V, 1);"


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.syspath_prepend(TOY)


def run(entry, path=TOY / "strips.cpp"):
    x, z = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    return davsim.compile(path, entry=entry).run(x, z), x, z


def lines(finding):
    return [(Path(place.file).name, place.line) for place in finding.locations]


def test_a_kernel_finds_its_header_and_its_service(installed):
    result, x, z = run("right")
    np.testing.assert_array_equal(z, 2 * x)
    assert not result.findings
    assert "a core has 4 strips" in result.notes
    assert any("high-level calls (twice)" in note for note in result.notes)


def test_its_pass_reports_at_the_users_line(installed):
    (finding,) = run("wasteful")[0].findings
    assert (finding.message, lines(finding)) == ("a strip is never stored", [("strips.cpp", 20)])


def test_a_race_has_the_users_lines_and_a_fix_in_its_spelling_that_works(installed, tmp_path):
    (finding,) = run("racy")[0].findings
    assert lines(finding) == [("strips.cpp", 13), ("strips.cpp", 14)]
    assert finding.fix == f"before line 14 add\n{FIX}"
    mended = (TOY / "strips.cpp").read_text().replace("strips::twice(0)", f"{FIX} strips::twice(0)")
    (tmp_path / "mended.cpp").write_text(mended)
    assert not run("racy", tmp_path / "mended.cpp")[0].findings


def test_it_explains_a_name_that_it_lacks(installed):
    with pytest.raises(davsim.NotModelledError, match="'thrice' needs a later version of strips"):
        compile_text("#include <strips.h>\n__global__ __aicore__ void k() { strips::thrice(0); }")


def test_a_file_without_its_header_does_not_get_its_services(installed):
    kernel = compile_text('__global__ __aicore__ void k() { davsim_request("strip_count"); }')
    with pytest.raises(davsim.NotModelledError, match="'strip_count' of the language cce"):
        kernel.run()


def test_its_traces_are_checked_without_it(monkeypatch, tmp_path, capsys):
    with monkeypatch.context() as patch:
        patch.syspath_prepend(TOY)
        run("racy")[0].trace.save(tmp_path / "racy.h5")
    with pytest.raises(davsim.CompileError, match=r"strips\.h"):
        run("racy")
    assert main(["check", str(tmp_path / "racy.h5")]) == 1
    assert FIX in capsys.readouterr().out


def test_a_broken_entry_point_is_named(monkeypatch, tmp_path):
    (tmp_path / "gone-1.0.dist-info").mkdir()
    (tmp_path / "gone-1.0.dist-info" / "entry_points.txt").write_text("[davsim.languages]\ngone = nowhere:LANGUAGE\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(davsim.Error, match="gone = nowhere:LANGUAGE"):
        run("right")


STORES_TWO_WORDS = """
@note = private constant [14 x i8] c"davsim.kernel\\00", section "llvm.metadata"
@llvm.global.annotations = appending global [1 x { ptr, ptr, i32 }] [{ ptr, ptr, i32 } { ptr @k, ptr @note, i32 0 }]

define void @k(ptr addrspace(1) %z) !dbg !3 {
  store i32 7, ptr addrspace(1) %z, !dbg !5
  %far = getelementptr i32, ptr addrspace(1) %z, i64 1000000
  store i32 8, ptr addrspace(1) %far, !dbg !6
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_Python, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "k.py", directory: "/nowhere")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILocation(line: 3, scope: !3)
"""


def test_a_language_may_start_from_llvm_ir_with_python_lines():
    class Scripts(Language):
        name = "scripts"

    machine, z = load_machine(), np.zeros(4, np.int32)
    module = compile_ir(STORES_TWO_WORDS, lambda: STORES_TWO_WORDS, Scripts(), machine.target)
    program = assemble("vector", ("vector",), {"vector": Part(module, module.kernels[0], machine.target)}, machine)
    device = Device(machine, Options())
    address = device.memory.map("z", z.view(np.uint8)).address
    result = device.launch(program, [address.to_bytes(8, "little")]).result()
    assert z[0] == 7
    assert [(finding.kind, lines(finding)) for finding in result.findings] == [("out-of-bounds", [("k.py", 3)])]
