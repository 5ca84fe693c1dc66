"""Reading the compiler's module and its library."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from davsim.base.errors import NotModelledError
from davsim.frontend.ir.text import call_in, typed_value
from davsim.isa.targets import load_machine
from davsim.languages.triton import mlir
from davsim.languages.triton.inlining import left_as_calls
from davsim.languages.triton.intrinsics import write_intrinsic
from davsim.languages.triton.library import INTRINSIC, library
from davsim.languages.triton.lines import quoted
from davsim.languages.triton.writer import Writer
from support.suites import require_triton

TEXTS = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('"\\(){}<>,:$ '), max_size=12)
PLACES = st.lists(st.tuples(TEXTS | st.just(" at loc("), st.integers(1, 999)), min_size=1, max_size=4)


def module(*lines):
    header = '  "llvm.func"() <{function_type = !llvm.func<void ()>, sym_name = "k"}> ({'
    return "\n".join(['"builtin.module"() ({', header, *lines, '  }) : () -> () loc("k.py":1:0)', "})"])


def call_chain(places):
    (file, line), *callers = places
    here = f"{quoted(file)}:{line}:7"
    return f"callsite({here} at {call_chain(callers)})" if callers else here


@given(TEXTS, PLACES)
def test_any_text_can_be_in_a_string_or_a_path(text, places):
    attributes = f"<{{a = array<i32: 1, 0>, b = {quoted(text)}}}> {{c}}"
    line = f'    %1 = "x.y"(%a, %b) {attributes} : (i64, memref<?xf32, 1>) -> i1 loc({call_chain(places)})'
    (operation,) = mlir.parse(module(line))[0].blocks[0].operations
    assert (operation.name, operation.result, operation.operands) == ("x.y", "%1", ["%a", "%b"])
    assert (operation.types, operation.type) == (["i64", "memref<?xf32, 1>"], "i1")
    assert operation.attributes == {"a": "array<i32: 1, 0>", "b": text, "c": ""}
    assert operation.places == tuple(places)


def test_a_view_has_its_layout():
    view = mlir.memref("memref<4x?xbf16, strided<[?, 1], offset: 8>, 2>")
    assert view == mlir.Memref("bf16", (4, None), (None, 1), 8, 2)
    assert view.descriptor == "{ ptr addrspace(2), ptr addrspace(2), i64, [2 x i64], [2 x i64] }"


def test_an_operation_with_a_region_is_refused_by_name():
    with pytest.raises(NotModelledError, match=r"operation scf\.forall in k"):
        mlir.parse(module('    "scf.forall"() ({'))


def test_every_intrinsic_of_the_library_has_an_instruction():
    require_triton()
    target, unknown = load_machine().target, set()
    for kind in ("vector", "cube"):
        for name, declaration in library(kind).declarations.items():
            if name.startswith(INTRINSIC):
                kinds = call_in(declaration.removeprefix("declare ")).arguments
                arguments = [f"{typed_value(item)[0]} %p" for item in kinds]
                if write_intrinsic(Writer(target, {}), name.removeprefix(INTRINSIC), arguments) is None:
                    unknown.add(name)
    assert unknown == {"hivm.get.sycl.fix.stack.object"}  # Only its own printing calls that.


def test_only_a_kernel_that_would_be_huge_keeps_calls():
    functions = {"@leaf": "\n" * 1000, "@large": "  call void @leaf()\n" * 100, "@small": "  call void @leaf()\n"}
    assert left_as_calls(functions, ["@large"] * 3 + ["@small"] * 50) == []
    assert left_as_calls(functions, ["@large"] * 50 + ["@small"] * 50) == ["@large"]
