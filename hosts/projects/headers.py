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
from davsim.hosts.projects.project import Project
from davsim.languages.ascendc.includes import OPERATOR_API, TILING_API

HOST_FOLDERS = (OPERATOR_API, TILING_API)
_MISSING = re.compile(r"'([^'\n]+)' file not found")
_MOST_LEVELS_UP = 8
_HOLDERS = {
    "register/op_def_registry.h": (
        "op_def op_def_factory op_impl_kernel_registry op_ct_impl_registry device_op_impl_registry "
        "infer_shape_context infer_datatype_context infer_shape_range_context tiling_parse_context op_execute_context "
        "extended_kernel_context kernel_context compute_node_info shape storage_shape storage_format range tensor_data "
        "runtime_attrs continuous_vector tiling_data ge_error_codes ascend_string platform_infos_def soc_spec "
        "opbase_export op_compile_info_base platform_info_def kernel_run_context register_types"
    ),
    "base/alog_pub.h": "err_msg error_code slog dlog_pub error_manager",
    "util/shape_util.h": "const_util infershape_elewise_util infershape_broadcast_util",
    "util/fp16.h": "bfloat16",
    "tiling_base_util.h": "tiling_util",
    "tiling_base_class.h": "tiling_base",
}
"""Our header that holds what each of these headers of the vendor's does."""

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
def _ours_by_stem() -> dict[str, Path]:
    """Releases of the vendor's toolkit keep the same header in different folders."""
    files = [path for folder in reversed(HOST_FOLDERS) for path in sorted(folder.rglob("*.h"), reverse=True)]
    holders = {stem: HOST_FOLDERS[0] / name for name, stems in _HOLDERS.items() for stem in stems.split()}
    return holders | {path.stem: path for path in files}


def host_folders() -> tuple[Path, ...]:
    """The high-level API's folders hold host headers beside the kernel's, and both lead to `kernel_operator.h`."""
    return (*HOST_FOLDERS, forwarding({"kernel_operator.h": HOST_FOLDERS[1] / "tiling" / "tiling_api.h"}))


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

    def __init__(self, project: Project, *, host: bool) -> None:
        self._project, self._host = project, host
        self._found: dict[str, Path] = {}

    def completed(self, source: Source) -> Source:
        return replace(source, include_dirs=(*source.include_dirs, forwarding(self._found))) if self._found else source

    def retrying(self, source: Source, step: Callable[[Source], Made]) -> Made:
        while True:
            known = set(self._found)
            try:
                return step(self.completed(source))
            except CompileError as error:
                name = next(iter(_MISSING.findall(str(error))), "")
                if not name or name in known or not (header := self._find(name)):
                    raise
                self._found = self._found | {name: header}

    def _find(self, name: str) -> Path | None:
        if name.startswith("/") or name.count("../") >= _MOST_LEVELS_UP:
            return None
        ours = _ours(name) if self._host or Path(name).stem == "c_types" else None
        # A bare name is likelier to be the project's own.
        return (ours or self._project.find_header(name)) if "/" in name else (self._project.find_header(name) or ours)
