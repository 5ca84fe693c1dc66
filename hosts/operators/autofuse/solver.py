"""Builds a generated folder's tiling solver, and calls it as the tiling function of an operator."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from davsim.base.errors import ArgumentError
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import compiler
from davsim.hosts.cxx.generated import folder_with
from davsim.hosts.op_host import linking
from davsim.hosts.op_host.build import MACROS, HostBuild, compile_file, driver_object
from davsim.hosts.op_host.calling import Host, HostError, Node
from davsim.hosts.operators.autofuse.folder import HEADER, STRUCT, Folder
from davsim.hosts.operators.outcome import SYSTEM_WORKSPACE_BYTES, Tiling
from davsim.hosts.projects.definition import Attribute
from davsim.hosts.projects.headers import HOST_FOLDERS, forwarding, host_folders, include_line
from davsim.isa.model.machine import Machine

_WITHOUT_GRAPH_ENGINE = {"__CCE_KT_TEST__": "1"}
"""The generated code then leaves out what needs the graph engine's headers, and with it FindBestTilingKey."""
_RESERVED_UB_BYTES = 256
"""The graph engine's solver is told of this much less than UB holds. Inductor's takes it off by itself."""
_NO_SEARCH = -1


class _Builder:
    def __init__(self, folder: Folder, given: Source, kernel_name: str) -> None:
        self._folder, self._given, self._kernel_name = folder, given, kernel_name

    def build(self, *, other_chips: bool = False) -> HostBuild:
        folder = self._folder
        errors = forwarding({"err_msg.h": HOST_FOLDERS[0] / "base" / "alog_pub.h"})
        folders = (*self._given.include_dirs, folder.solver_files[0].parent, *host_folders(), errors)
        macros = MACROS | _WITHOUT_GRAPH_ENGINE | dict(self._given.defines)
        written = {"adapter.cpp": self._adapter()}
        if folder.constant:
            written["constant.cpp"] = self._constant()
        paths = [*folder.solver_files, *(folder_with(written) / name for name in written)]
        objects = compiler.in_parallel(lambda path: compile_file(Source(path, folders, macros), ()), paths)
        files = [made.file for made in (driver_object(), *objects)]
        return HostBuild(linking.program(files, linking.undefined_in(files)), {}, {}, {})

    def _adapter(self) -> str:
        folder = self._folder
        macros = {
            "KERNEL": self._kernel_name,
            "FOR_INDUCTOR": int(folder.for_inductor),
            "HAS_SEARCH": int(folder.has_search),
            "HAS_CONSTANT": int(bool(folder.constant)),
            "SIZE_TYPES": "".join(f"{kind}, " for kind in folder.sizes.values()),
            "SIZES": "".join(f"size({index}), " for index in range(len(folder.sizes))),
        }
        lines = [
            *(f"#define DAVSIM_{name} {value}" for name, value in macros.items()),
            f'#include "{HEADER}"',
            "static int64_t DavsimKey" + (folder.key_function or f"({STRUCT}&) {{ return 0; }}"),
            include_line(Path(__file__).with_name("adapter.h")),
        ]
        return "\n".join(lines) + "\n"

    def _constant(self) -> str:
        """The device's header may have the values, in a struct of the same name and layout as the host's."""
        lines = [
            '#include "kernel_tiling/kernel_tiling.h"',
            "namespace {",
            include_line(self._folder.kernel.with_name(HEADER)),
            self._folder.constant,
            "}",
            'extern "C" void DavsimConstantTiling(void* data, size_t bytes) {',
            "    std::memcpy(data, &t, std::min(bytes, sizeof(t)));",
            "}",
        ]
        return "\n".join(lines) + "\n"


class Solver:
    def __init__(self, folder: Folder, given: Source, kernel_name: str, chip: Machine) -> None:
        """`given` holds the user's include folders and macros."""
        self._folder, self.host = folder, Host(_Builder(folder, given, kernel_name), chip)
        ub_bytes = chip.memory_bytes["UB"] - (0 if folder.for_inductor else _RESERVED_UB_BYTES)
        self._defaults = {"aiv_num": chip.core_count("vector"), "ub_size": ub_bytes, "solution": _NO_SEARCH}

    @property
    def attributes(self) -> list[Attribute]:
        """What the user tells it: the symbolic sizes, and then what it may use."""
        if self._folder.constant:
            return []
        settings = [name for name in self._defaults if name != "solution" or self._folder.has_search]
        return [
            *(Attribute(name, "Int", None, required=True) for name in self._folder.sizes),
            *(Attribute(name, "Int", self._defaults[name], required=False) for name in settings),
        ]

    def solve(self, node: Node) -> Tiling:
        """The node has a value for each of `attributes`."""
        values = {item.name: node.attributes[item.name] for item in self.attributes}
        for name, value in values.items():
            least = 0 if name in self._folder.sizes else _NO_SEARCH if name == "solution" else 1
            if not least <= value < 1 << 32:
                raise ArgumentError(f"{name} must be from {max(least, 0)} to 2**32 - 1, not {value}")
        try:
            return self._call(node, values, b"")
        except HostError as error:
            told = " ".join(f"{name}={value}" for name, value in values.items() if value != _NO_SEARCH)
            raise HostError(f"{error}\nthe solver was given {told or 'no sizes'}") from None

    def launch_for(self, node: Node, data: bytes) -> Tiling:
        """The key, the block count and the workspace that go with this data."""
        return self._call(node, {}, data)

    def _call(self, node: Node, values: Mapping[str, Any], data: bytes) -> Tiling:
        """The attributes are in the order in which adapter.h reads them."""
        numbers = self._defaults | dict.fromkeys(self._folder.sizes, 0) | dict(values)
        declared = [Attribute("", "ListInt", None, False), *(Attribute(name, "Int", None, False) for name in numbers)]
        definition = replace(node.definition, attributes=declared)
        answer = self.host.call("tiling", Node(definition, node.tensors, {"": list(data), **numbers}))
        system_bytes = 0 if self._folder.for_inductor else SYSTEM_WORKSPACE_BYTES
        size_bytes = system_bytes + answer["workspaces"][0]
        data = bytes(answer["data"])
        return Tiling({}, data, answer["key"], answer["blocks"], size_bytes, answer["log"], system_bytes=system_bytes)
