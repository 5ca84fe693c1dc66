"""Headers that are included under one name and kept under another."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from davsim.base.errors import CompileError, FileError
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx.generated import folder_with
from davsim.hosts.projects.project import Project, code_of
from davsim.languages.ascendc.includes import INCLUDE, OPERATOR_API, TILING_API

HOST_FOLDERS = (OPERATOR_API, TILING_API)
TEMPLATE_LIBRARY = "atvoss/"
_MISSING = re.compile(rf"(?<=')[^'\n]+(?=' file not found)|{TEMPLATE_LIBRARY}\S+(?= is part of)")
_INCLUDE_FROM_ABOVE = re.compile(r'#\s*include\s*"(\.\./[^"\n]+)"')
_MOST_LEVELS_UP = 8
_HOLDERS = {
    "register/op_def_registry.h": """
        register/{op_def,op_def_factory,op_config_registry,op_check_register,op_impl_kernel_registry,register_types}
        register/{op_ct_impl_registry,device_op_impl_registry,op_compile_info_base}
        exe_graph/runtime/{infer_shape_context,infer_datatype_context,infer_shape_range_context,tiling_parse_context}
        exe_graph/runtime/{op_execute_context,op_execute_prepare_context,op_execute_launch_context,base_type}
        exe_graph/runtime/{exe_res_generation_context,extended_kernel_context,kernel_context,kernel_run_context}
        exe_graph/runtime/{compute_node_info,shape,storage_shape,storage_format,range,tensor_data,runtime_tensor,stride}
        exe_graph/runtime/{runtime_attrs,continuous_vector,tiling_data,expand_dims_type}
        graph/{ge_error_codes,error_codes,ascend_string,compiler_def,infer_format_context}
        platform/{soc_spec,platform_ascendc} util/{opbase_export}""",
    "base/alog_pub.h": "base/{err_msg,dlog_pub} log/{error_code} error_manager/{error_manager}",
    "log/log.h": "op_common/log/{log}",
    "util/shape_util.h": "op_host/{infershape_elewise_util,infershape_broadcast_util,infershape_reduce_util}",
    "util/fp16.h": "util/{bfloat16}",
    "tiling_base_util.h": "op_host/{tiling_util}",
    "tiling_base_class.h": "op_host/{tiling_base}",
    "register/tuning_tiling_registry.h": "register/{tuning_bank_key_registry}",
    "register/tuning_bank.h": "kb/{runtime_kb_api}",
    "declared/hccl_types.h": "hccl/{hccl,hccl_types,hccl_rank_graph,hcom}",
    "declared/json_value.h": "nlohmann/{json}",
}
"""Our header that holds what each of these headers of the vendor's does."""
_ALSO_IN_LIBRARIES = ("op_host/", "util/", "log/", "kb/", "hccl/", "nlohmann/", "register/tuning")
"""A library may have its own header at one of these paths, or the system may."""

Made = TypeVar("Made")


def include_line(path: Path) -> str:
    """C++ has no escapes in the name of a header."""
    for opening, closing in ('""', "<>"):
        if not {closing, "\n", "\r"} & set(str(path)):
            return f"#include {opening}{path}{closing}"
    raise FileError(f"{str(path)!r}: C++ cannot include a file with this path; rename its folder")


def forwarding(headers: Mapping[str, Path]) -> Path:
    """An include folder in which each name leads to its file. Names may start with `../`."""
    inner = Path(*["in"] * _MOST_LEVELS_UP)
    return folder_with({f"{inner}/{name}": f"{include_line(target)}\n" for name, target in headers.items()}) / inner


@cache
def _held() -> dict[str, Path]:
    return {
        f"{folder}{stem}.h": HOST_FOLDERS[0] / holder
        for holder, text in _HOLDERS.items()
        for folder, stems in re.findall(r"(\S+)\{(\S+)\}", text)
        for stem in stems.split(",")
    }


@cache
def _ours_by_stem() -> dict[str, Path]:
    """Releases of the vendor's toolkit keep the same header in different folders."""
    files = [path for folder in reversed(HOST_FOLDERS) for path in sorted(folder.rglob("*.h"), reverse=True)]
    return {Path(name).stem: holder for name, holder in _held().items()} | {path.stem: path for path in files}


def host_folders() -> tuple[Path, ...]:
    """The high-level API's folders hold host headers beside the kernel's, and both lead to `kernel_operator.h`."""
    held = {name: holder for name, holder in _held().items() if not name.startswith(_ALSO_IN_LIBRARIES)}
    return (*HOST_FOLDERS, forwarding({**held, "kernel_operator.h": HOST_FOLDERS[1] / "tiling" / "tiling_api.h"}))


def _ours(name: str) -> Path | None:
    ours, path = _ours_by_stem(), Path(name)
    if name.endswith("opdev/platform.h"):
        return ours["platform_ascendc"]
    if path.stem == "op_log" and "opdev" not in name:
        return ours["log"]
    if re.match(r"(?:lib|adv_api|tiling)/.*(?:tiling\w*|tilingdata)\.h", name) and path.stem not in ours:
        return ours.get("tiling_api")
    return ours.get(path.stem)


class Finder:
    """Supplies headers that the compiler misses, and remembers them for the project's other files."""

    def __init__(self, project: Project, *, host: bool, declares_templates: bool = False) -> None:
        """With `declares_templates`, each header of the template library of later chips has only a few declarations."""
        self._project, self._host, self._declares_templates = project, host, declares_templates
        self._found: dict[str, Path] = {}

    def _completed(self, source: Source) -> Source:
        """One header of a library in the project, such as a submodule, brings in that library's whole folder."""
        if not self._found:
            return source
        tops = (Path(str(path).removesuffix(f"/{name}")) for name, path in self._found.items() if "/" in name)
        libraries = dict.fromkeys(top for top in tops if top.name == "include" and top != INCLUDE)
        return replace(source, include_dirs=(*source.include_dirs, forwarding(self._found), *libraries))

    def retrying(self, source: Source, step: Callable[[Source], Made]) -> Made:
        while True:
            known = set(self._found)
            try:
                return step(self._completed(source))
            except CompileError as error:
                name = next(iter(_MISSING.findall(str(error))), "")
                if not name or name in known or not (header := self._find(name)):
                    raise
                self._found = self._relatives(str(error)) | self._found | {name: header}

    def _relatives(self, error: str) -> dict[str, Path]:
        """The other headers that the failing file misses by a path through `..`, to spare a try for each."""
        file = Path(error.partition(":")[0])
        names = _INCLUDE_FROM_ABOVE.findall(code_of(file)) if file.is_file() else []
        return {name: path for name in names if not (file.parent / name).exists() and (path := self._find(name))}

    def _find(self, name: str) -> Path | None:
        if name.startswith("/") or name.count("../") >= _MOST_LEVELS_UP:
            return None
        if self._declares_templates and TEMPLATE_LIBRARY in name:
            return _ours_by_stem()["elewise_tiling"]
        ours = _ours(name) if self._host or Path(name).stem == "c_types" else None
        if "/" in name and not name.startswith((".", "nlohmann/", "register/tuning")):
            return ours or self._project.find_header(name)
        return self._project.find_header(name) or ours
