"""Host code that the vendor's build or a device would refuse does not pass."""

import shutil

import numpy as np
import pytest

import davsim
from support import EXAMPLES, ROOT

X = {"x": np.ones((2, 64), np.float16)}
INFERENCE = """
#include "register/op_impl_registry.h"
{include}
static ge::graphStatus Infer(gert::InferShapeContext* context) {{
    {line}
    return ge::GRAPH_SUCCESS;
}}
"""


def with_extra_file(tmp_path, include="", line=""):
    project = shutil.copytree(EXAMPLES / "op_rms_norm", tmp_path / "rms_norm")
    (project / "op_host/extra.cpp").write_text(INFERENCE.format(include=include and f'#include "{include}"', line=line))
    return davsim.compile_op(project)


@pytest.mark.parametrize(
    "fault",
    [
        {"line": "int unfinished = 1"},
        {"line": "return get_undeclared(context);"},
        {"line": "context->GetInputShapee(0);"},
        {"include": "deleted_helper.h"},
    ],
    ids=str,
)
def test_a_file_with_a_fault_of_its_own_stops_the_run(tmp_path, fault):
    with pytest.raises(davsim.CompileError, match=r"extra\.cpp does not compile"):
        with_extra_file(tmp_path, **fault).run(X)


@pytest.mark.parametrize(
    ("gap", "name"),
    [
        ({"include": "register/register_custom_pass.h"}, "register/register_custom_pass.h"),
        ({"line": "context->GetSomethingOfALaterRelease();"}, "gert::InferShapeContext::GetSomethingOfALaterRelease"),
    ],
)
def test_a_file_that_needs_what_davsim_lacks_is_named_with_it(tmp_path, gap, name):
    result = with_extra_file(tmp_path, **gap).run(X, timing=False)
    assert result.ok
    assert f"extra.cpp is left out, since it needs {name}, which davsim does not provide" in result.tiling.notes


def test_the_tiling_function_may_hold_a_device_address_but_not_read_it(tmp_path):
    library = shutil.copytree(ROOT / "tests/hosts/operators/library", tmp_path / "library")
    host = library / "echo/op_host/echo.cpp"
    holds = "if (!context->GetDynamicInputTensor(0, 0)->GetData<float>()) return ge::GRAPH_FAILED;\n"
    text = host.read_text().replace(".ValueDepend(REQUIRED)", "")
    host.write_text(text.replace("context->SetBlockDim(1);", f"{holds}context->SetBlockDim(1);"))
    echo, xs = davsim.compile_op(library / "echo"), [np.ones(2, np.float32)] * 2
    assert echo.run({"xs": xs}, attrs={"sizes": []}, timing=False).ok
    with pytest.raises(davsim.Error, match=r"reads the data of bias, which is on the device unless .* ValueDepend"):
        echo.run({"xs": xs, "bias": np.ones(1, np.int64)}, attrs={"sizes": []})
