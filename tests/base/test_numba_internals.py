"""What `base/numba_internals.py` needs of Numba. After an upgrade, the failing test's name says what moved."""

import inspect
import pkgutil
import re
from pathlib import Path

import numba
import pytest

PARAMETERS = {
    "registry.CPUDispatcher": "py_func locals targetoptions pipeline_class",
    "registry.CPUDispatcher.get_call_template": "self args kws",
    "caching.Cache.load_overload": "self sig target_context",
    "caching.Cache.save_overload": "self sig data",
    "caching.Cache.flush": "self",
    "ccallback.CFunc": "pyfunc sig locals options",
    "compiler.Compiler": "typingctx targetctx library",
    "compiler.CompileResult._reduce": "self",
    "compiler.CompileResult._rebuild": "target_context",
    "codegen.JITCodeLibrary": "codegen name",
    "codegen.JITCodeLibrary._optimize_functions": "self ll_module",
    "codegen.JITCodeLibrary._optimize_final_module": "self",
    "codegen.JITCodeLibrary._get_module_for_linking": "self",
    "codegen.JITCPUCodegen._create_empty_module": "self name",
    "codegen.JITCPUCodegen.magic_tuple": "self",
    "serialize.dumps": "obj",
    "runtime.rtsys.initialize": "ctx",
    "cgutils.alloca_once_value": "builder value",
    "cgutils.for_range": "builder count",
    "cgutils.get_or_insert_function": "module fnty name",
    "cgutils.memset": "builder ptr size value",
    "cgutils.raw_memmove": "builder dst src count itemsize",
    "cgutils.unpack_tuple": "builder tup",
}
# Setting an attribute or overriding a method that Numba no longer uses raises nothing.
USES = [
    ("dispatcher.Dispatcher.compile", "self._cache.load_overload("),
    ("dispatcher.Dispatcher.compile", "self._cache.save_overload("),
    ("dispatcher._DispatcherBase", "self.py_func ="),
    ("ccallback.CFunc.compile", "self._cache.load_overload("),
    ("codegen.CPUCodeLibrary.finalize", "self._optimize_final_module()"),
    ("codegen.CPUCodeLibrary.add_llvm_module", "self._optimize_functions("),
    ("codegen.CPUCodeLibrary", "self._final_module ="),
    ("codegen.CPUCodeLibrary", "self._finalized ="),
    ("codegen.CodeLibrary", "def has_dynamic_globals("),
    ("codegen.CPUCodegen", "self._data_layout ="),
    ("funcdesc.FunctionDescriptor", "NumbaEnv"),
    ("options.DefaultOptions", " _nrt ="),
    ("options.DefaultOptions", "no_cpython_wrapper ="),
    ("options.DefaultOptions", "no_cfunc_wrapper ="),
]


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_private_function_still_starts_with_these_parameters(name):
    expected = PARAMETERS[name].split()
    found = list(inspect.signature(pkgutil.resolve_name(f"numba.core.{name}")).parameters)
    assert found[: len(expected)] == expected, f"numba.core.{name} changed in Numba {numba.__version__}"


@pytest.mark.parametrize(("name", "code"), USES)
def test_numba_still_uses_what_is_replaced(name, code):
    assert code in inspect.getsource(pkgutil.resolve_name(f"numba.core.{name}"))


def test_no_other_file_uses_private_parts():
    package = Path(pkgutil.resolve_name("davsim").__file__).parent
    sources = [*package.glob("*.py"), *(path for folder in package.iterdir() for path in folder.rglob("*.py"))]
    private = re.compile(r"numba\.core|\bpy_func\b|\btargetoptions\b")
    assert {path.name for path in sources if private.search(path.read_text())} == {"numba_internals.py"}
