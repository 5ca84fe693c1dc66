"""Operators that are part of a library: shared code, siblings, and the names that the toolkit leaves visible."""

import numpy as np
import pytest

import davsim

DEFINITION = """
#include "register/op_def_registry.h"
namespace ops {
struct NAME : OpDef {
    explicit NAME(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_INT32});
        Output("y").DataType({ge::DT_INT32});
        Attr("route").AttrType(OPTIONAL).Int(0);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(NAME);
}"""
FILES = {
    "CMakeLists.txt": """
        project(library)
        target_include_directories(optiling PRIVATE shared/headers)
        target_sources(common PRIVATE shared/code/implementation.cpp)""",
    "shared/headers/numbers.h": """
        namespace shared {
        int Rows(); int OfALaterChip(); int Nowhere(); int OfANeighbour();
        extern int limit;
        extern "C" int InC();
        struct Planner { Planner() {} virtual int Rows(); };
        }""",
    "shared/code/implementation.cpp": "namespace shared { int Rows() { return 7; } }",
    "ops/op_host/CMakeLists.txt": "add_modules_sources(DEPENDENCIES planner)",
    "ops/op_host/fill.cpp": DEFINITION.replace("NAME", "Fill"),
    "ops/op_host/sibling.cpp": DEFINITION.replace("NAME", "Sibling") + "\nint unfinished =",
    "ops/op_host/arch35/later.cpp": "namespace shared { int OfALaterChip() { return 35; } }",
    "ops/op_kernel/plan.h": """
        #include "kernel_tiling/kernel_tiling.h"
        struct Plan { Mc2InitTiling first; Mc2CcTiling second; int32_t value; };""",
    "ops/op_kernel/fill.cpp": """
        #include "kernel_operator.h"
        #include "platform/platform_infos_def.h"
        #include "toolchain/slog.h"
        #include "plan.h"
        extern "C" __global__ __aicore__ void fill(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
            REGISTER_TILING_DEFAULT(Plan);
            GET_TILING_DATA(plan, tiling);
            *(__gm__ int32_t*)y = plan.value;
            dcci(y, ENTIRE_DATA_CACHE);
        }""",
    "ops/op_kernel/arch35/graph.h": '#include "atvoss/util/dag.h"\nusing Graph = Ops::Base::DAGSch<int>;',
    "neighbour/op_host/lent.cpp": "namespace shared { int OfANeighbour() { return 9; } }",
    "planner/op_host/unrelated.cpp": "#error Nothing needs this file.",
    "planner/op_host/planner.cpp": """
        #include <nlohmann/json.hpp>
        #include "../../ops/op_kernel/plan.h"
        #include "../../ops/op_kernel/arch35/graph.h"
        #include "log/log.h"
        #include "numbers.h"
        #include "runtime_kb_api.h"
        #include "tiling/tiling_api.h"
        using namespace matmul_tiling;
        static_assert(sizeof(half) == 8 && AscendC::BLOCK_CUBE == 16 && sizeof(Plan) == 64 + 512 + 4);
        bool Parse(const nlohmann::json& value, std::string& name, int& rows) {
            name = value["name"], rows = value.begin().value();
            return value["flag"].is_boolean() && value["kind"] == "binary" && value.find("rows") != value.end();
        }
        static ge::graphStatus Tile(gert::TilingContext* context) {
            const int64_t route = *context->GetAttrs()->GetInt(0);
            if (CheckLogLevel(OP, DLOG_WARN)) OpLogSub(OP, DLOG_WARN, "Fill", "route %ld", route);
            tuningtiling::TuningTilingDefPtr tuned;
            if (RuntimeKb::QueryBank("", 0, "Fill", "", 1, tuned) == RuntimeKb::SUCCESS) return ge::GRAPH_FAILED;
            if (!gert::TensorPlacementUtils::IsOnHost(context->GetInputTensor(0)->GetPlacement())) return 1;
            Plan& plan = *context->GetTilingData<Plan>();
            plan.value = route == 0 ? shared::Rows() : route == 1 ? shared::OfALaterChip() : 0;
            if (route == 2) shared::Nowhere();
            if (route == 3) AscendC::Mc2CcTilingConfig("group", 0, "").GetTiling(plan.first);
            if (route == 4) plan.value = shared::limit;
            if (route == 7) plan.value = shared::OfANeighbour();
            if (route == 5) shared::InC();
            shared::Planner* planner = new shared::Planner;
            if (route == 6) planner->Rows();
            return context->SetBlockDim(1);
        }
        IMPL_OP_OPTILING(Fill).Tiling(Tile)
            .TilingInputsDataDependency({0}, {gert::TilingPlacement::TILING_ON_AICPU});""",
}
X = {"x": np.zeros(1, np.int32)}


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def fill(tmp_path_factory):
    return davsim.compile_op(written(tmp_path_factory.mktemp("library"), FILES) / "ops", entry="Fill")


@pytest.mark.parametrize(("route", "value"), [(0, 7), (1, 35), (7, 9)])
def test_the_library_supplies_what_the_operator_lacks(fill, route, value):
    result = fill.run(X, attrs={"route": route}, timing=False)
    assert (result.ok, result.outputs["y"].tolist()) == (True, [value])
    assert f"route {route}" in result.tiling.log
    assert not any("left out" in note for note in result.tiling.notes)


@pytest.mark.parametrize(
    ("route", "message"),
    [
        (2, "called shared::Nowhere, which no file defines"),
        (4, "used shared::limit, which no file defines"),
        (5, "used InC, which no file defines"),
        (6, "used shared::Planner, which no file defines"),
        (3, r"communication with other devices \(Mc2CcTilingConfig"),
    ],
)
def test_what_is_only_declared_is_an_error_where_it_is_called(fill, route, message):
    with pytest.raises(davsim.Error, match=message):
        fill.run(X, attrs={"route": route})


def test_what_davsim_lacks_is_listed_once_and_apart(tmp_path):
    files = {name: FILES[name] for name in ("ops/op_host/fill.cpp", "ops/op_kernel/fill.cpp")}
    files["ops/op_host/later.h"] = "inline void Later(gert::TilingContext* context) { context->GetWarpCount(); }"
    files["ops/op_host/a.cpp"] = '#include "later.h"\nhalf scale;\nTCubeTiling cube;'
    files["ops/op_host/b.cpp"] = '#include "later.h"\nint size = mistake;'
    with pytest.raises(davsim.CompileError) as raised:
        davsim.compile_op(written(tmp_path, files) / "ops").run(X)
    lacking, others = str(raised.value).split("other errors")
    assert lacking.splitlines() == [
        "davsim does not provide:",
        f"  {tmp_path}/ops/op_host/later.h:1: gert::TilingContext::GetWarpCount",
    ]
    assert "b.cpp:2: error: use of undeclared identifier 'mistake'" in others
    assert "a.cpp" not in others


def test_a_kernel_file_that_needs_its_projects_options_gets_them(tmp_path):
    files = {
        "CMakeLists.txt": """
            project(extension)
            ascendc_library(kernels STATIC source/fill.cpp)
            ascendc_include_directories(kernels PRIVATE shared)
            ascendc_compile_definitions(kernels PRIVATE -DBASE=40)""",
        "shared/value.h": "constexpr int kValue = BASE + 2;",
        "source/fill.cpp": """
            #include "value.h"
            extern "C" __global__ __aicore__ void fill(__gm__ int* y) { *y = kValue; dcci(y, ENTIRE_DATA_CACHE); }""",
    }
    y = np.zeros(1, np.int32)
    assert davsim.compile(written(tmp_path, files) / "source/fill.cpp").run(y, timing=False).ok
    assert y.tolist() == [42]
