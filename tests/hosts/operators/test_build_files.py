"""What is read from CMake files. Nothing is compiled here."""

import pytest

from davsim.hosts.op_host.linking import Symbol
from davsim.hosts.projects.cmake import kernel_options
from davsim.hosts.projects.conditions import decide
from davsim.hosts.projects.project import Project

FILES = {
    "CMakeLists.txt": """
        project(library)
        option(WITH_TESTS "" OFF)
        option(WITH_EXTRA "" OFF)
        set(ASCEND_COMPUTE_UNIT "ascend950" CACHE STRING "The command line sets it.")
        set(TOP ${CMAKE_CURRENT_SOURCE_DIR})
        include(cmake/targets.cmake)
        add_definitions(-DEVERYWHERE -D_GLIBCXX_USE_CXX11_ABI=0)
        if(WITH_TESTS)
            add_definitions(-DTESTING)
        elseif(NOT_READ_HERE)
            add_definitions(-DPERHAPS)
        endif()
        add_subdirectory(utilities)
        file(GLOB PLAIN ${TOP}/kernels/p*.cpp)
        ascendc_library(plain STATIC ${PLAIN})
        ascendc_compile_definitions(plain PRIVATE -DWIDTH=8)
        if(WITH_EXTRA)
            ascendc_library(extra STATIC kernels/extra.cpp)
            ascendc_include_directories(extra PRIVATE ${TOP}/stubs)
        endif()""",
    "cmake/targets.cmake": """
        set(FOLDERS ${TOOLKIT}/include)
        list(APPEND FOLDERS $<BUILD_INTERFACE:${TOP}/stubs>)
        function(add_tiling)
            file(GLOB FOUND ${DIR}/*_tiling*.cpp ${DIR}/op_tiling/*.cpp ${DIR}/${NAME}_def*.cpp ${API}/*.cpp)
            if(NOT TARGET host_tiling)
                target_include_directories(host_tiling PRIVATE ${FOLDERS})
                target_compile_definitions(host_tiling PRIVATE PART="tiling" $<$<BOOL:${WITH_TESTS}>:MOCKED>)
                target_compile_definitions(ophost_opapi PRIVATE CALLING_LAYER)
            endif()
        endfunction()""",
    "utilities/CMakeLists.txt": "target_include_directories(tiling_headers INTERFACE inc)",
    "group/one/op_host/CMakeLists.txt": """
        if("${ASCEND_COMPUTE_UNIT}" STREQUAL "ascend950")
            add_ops_compile_options(OP_NAME One OPTIONS -DLATER --cce-auto-sync=on)
        else()
            set(one_depends group/two CACHE INTERNAL "")
            get_filename_component(TEMPLATES ../../../utilities ABSOLUTE)
            add_ops_compile_options(OP_NAME One OPTIONS -I${TEMPLATES} --cce-auto-sync=off)
        endif()""",
    "group/two/op_host/CMakeLists.txt": "add_modules_sources(OPTYPE two DEPENDENCIES three)",
    **dict.fromkeys(["group/one/op_kernel/one.cpp", "group/two/op_kernel/two.cpp"], ""),
    **dict.fromkeys(["group/two/op_host/two.cpp", "other/three/op_host/three.cpp"], ""),
    **dict.fromkeys(["stubs/a.h", "utilities/inc/b.h", "kernels/plain.cpp", "kernels/extra.cpp", "kernels/x.cpp"], ""),
}


@pytest.fixture
def root(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_host_code_gets_what_the_library_gives_its_targets(root):
    host = Project(root / "group/one").build.host
    assert host.include_dirs == [root / "stubs", root / "utilities/inc"]
    assert host.defines == {"PART": '"tiling"', "EVERYWHERE": "1"}


def test_the_branch_for_another_chip_is_left_out(root):
    project = Project(root / "group/one")
    kernel = project.build.kernel
    assert (kernel.include_dirs, kernel.defines, kernel.auto_sync) == ([root / "utilities"], {}, False)
    assert [path.name for path in project.dependency_sources] == ["two.cpp", "three.cpp"]


def test_a_file_that_no_pattern_finds_is_not_part_of_the_build(root):
    project, names = Project(root / "group/two"), ["two_tiling.cpp", "op_tiling/rows.cpp", "two_def.cpp", "stale.cpp"]
    assert [project.is_built(root / "group/two/op_host" / name) for name in names] == [True, True, True, False]


def test_a_kernel_file_gets_the_options_of_its_own_target(root):
    plain, extra, loose = (
        kernel_options(root / f"kernels/{name}.cpp", "ascend910b") for name in ("plain", "extra", "x")
    )
    assert (plain.defines, plain.include_dirs) == ({"WIDTH": "8"}, [])
    assert (extra.defines, extra.include_dirs) == ({}, [root / "stubs"])
    assert loose is None


@pytest.mark.parametrize(
    ("condition", "truth"),
    [
        ("NOT OFF_ONE", True),
        ("UNREAD", None),
        ("UNREAD AND OFF_ONE", False),
        ("UNREAD OR NOT OFF_ONE", True),
        ("NOT ( OFF_ONE OR UNREAD )", None),
        ('CHIP MATCHES "^ascend910"', True),
        ('"${UNREAD}" STREQUAL "x"', None),
    ],
)
def test_conditions(condition, truth):
    assert decide(condition.split(), {"OFF_ONE": "OFF", "CHIP": "ascend910b"}) is truth


@pytest.mark.parametrize(
    ("mangled", "name", "is_function"),
    [
        ("_Z4Plan5Shape", "Plan", True),
        ("_ZNK2ge8Operator7GetNameB5cxx11Ev", "ge::Operator::GetName", True),
        ("_ZN4plan5TilerC1EN2ge8DataTypeE", "plan::Tiler::Tiler", True),
        ("_ZN4plan5kRowsE", "plan::kRows", False),
        ("_ZTVN4plan5TilerE", "plan::Tiler", False),
    ],
)
def test_the_names_of_symbols(mangled, name, is_function):
    symbol = Symbol.of(mangled)
    assert (symbol.name, symbol.is_function) == (name, is_function)


@pytest.mark.parametrize(
    ("chip", "host", "kernel"),
    [
        ("ascend910b", ["arch22/own.cpp", "arch35/shared.cpp"], "arch35/new.cpp"),
        ("ascend910_93", ["arch22/own.cpp"], "op.cpp"),
    ],
)
def test_the_build_says_which_folders_are_for_a_chip(tmp_path, chip, host, kernel):
    for name in ("op_host/arch35/shared.cpp", "op_host/arch22/own.cpp", "op_kernel/op.cpp", "op_kernel/arch35/new.cpp"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "CMakeLists.txt").write_text("""
        set(FOLDERS "arch35" "arch22" "arch35")
        add_modules_sources(COMPUTE_UNIT ascend910b ascend910_93 ascend950 TILING_DIR ${FOLDERS} DISABLE_IN_OPP TRUE)
        add_kernel_sources(COMPUTE_UNITS ascend910_93)
        add_kernel_sources(KERNEL_SRC arch35/new.cpp AUTO_SYNC false)""")
    project = Project(tmp_path, chip)
    assert project.host_sources == [tmp_path / "op_host" / name for name in host]
    assert project.kernel_sources == [tmp_path / "op_kernel" / kernel]
