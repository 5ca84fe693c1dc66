"""Builds a project's kernels for the AI CPU, and runs one on copies of allocations. driver.cpp is the other end."""

import mmap
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import NotModelledError
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx.generated import folder_with
from davsim.hosts.op_host import linking
from davsim.hosts.op_host.build import compile_file
from davsim.hosts.op_host.calling import MOST_SECONDS, ending, failure, log_tail
from davsim.hosts.projects.definition import FORMATS, TYPES
from davsim.hosts.projects.headers import Finder, forwarding, host_folders
from davsim.hosts.projects.project import SOURCE_SUFFIXES, Project, files_under

AI_CPU_FOLDER = "op_kernel_aicpu"
"""Where a project keeps them."""
_HEADER = Path(__file__).with_name("include") / "cpu_kernel.h"
_HELD = ("cpu_context", "cpu_tensor", "cpu_tensor_shape", "cpu_attr_value", "cust_op/cust_cpu_utils", "log", "status")


class Operand(NamedTuple):
    allocation: int = -1
    """Its index. A tensor that is left out has none."""
    offset_bytes: int = 0
    size_bytes: int = 0
    type: int = TYPES["FLOAT"]
    shape: tuple[int, ...] = ()
    format: int = FORMATS["ND"]


class CpuCall(NamedTuple):
    name: str
    inputs: Sequence[Operand]
    outputs: Sequence[Operand]
    attributes: Mapping[str, tuple[str, Any]]
    """The kind, such as `ListInt`, and the value of each."""


def _own_folders() -> tuple[Path, ...]:
    enums = (
        f"enum {name} {{ {', '.join(f'{prefix}_{key} = {number}' for key, number in table.items())} }};"
        for name, prefix, table in (("DataType", "DT", TYPES), ("Format", "FORMAT", FORMATS))
    )
    types = folder_with({"cpu_types.h": f"#pragma once\nnamespace aicpu {{ {' '.join(enums)} }}\n"})
    return _HEADER.parent, types, forwarding({f"{stem}.h": _HEADER for stem in _HELD}), *host_folders()


class CpuProgram:
    def __init__(self, source: Source, project: Project) -> None:
        """`source` is the project's folder, with the user's options."""
        self._folder, finder = source.path / AI_CPU_FOLDER, Finder(project, host=True)
        base = replace(source, include_dirs=(*source.include_dirs, *_own_folders(), *project.host_include_dirs))
        compiled = partial(compile_file, forced=(), prelude=_HEADER)
        paths = files_under(self._folder, SOURCE_SUFFIXES)
        objects = [finder.retrying(replace(base, path=path), compiled).file for path in paths]
        objects.append(compiled(Source(Path(__file__).with_name("driver.cpp"), _own_folders(), {})).file)
        if missing := linking.undefined_in(objects):
            names = ", ".join(symbol.name for symbol in missing)
            raise NotModelledError(f"{self._folder}: neither these files nor davsim define {names}")
        self._executable = linking.program(objects, ())

    def run(self, call: CpuCall, allocations: Sequence[Array]) -> list[Array]:
        """The bytes of each allocation afterwards. An access past the end of one crashes the kernel."""
        with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+b") as log:
            files = [Path(scratch, str(index)) for index in range(len(allocations))]
            for file, data in zip(files, allocations, strict=True):
                file.write_bytes(bytes(-len(data) % mmap.PAGESIZE) + data.tobytes())
            try:
                status = subprocess.run(
                    [self._executable, str(MOST_SECONDS)],
                    input=" ".join(map(str, _words(call, allocations))).encode(),
                    stdout=log,
                    stderr=log,
                    cwd=scratch,
                    timeout=10 * MOST_SECONDS,
                    check=False,
                ).returncode
            except subprocess.TimeoutExpired:
                status = -signal.SIGXCPU
            answer = Path(scratch, "status")
            if status or not answer.exists():
                raise failure(ending(status), log_tail(log))
            returned = answer.read_text()
            if returned == "unregistered":
                raise NotModelledError(f"{self._folder}: no file registers {call.name}; CANN's own are not provided")
            if returned != "0":
                raise failure(f"returns {returned}", log_tail(log))
            return [np.fromfile(file, np.uint8)[-len(data) :] for file, data in zip(files, allocations, strict=True)]


def _counted(items: Sequence[Any]) -> list[Any]:
    return [len(items), *items]


def _words(call: CpuCall, allocations: Sequence[Array]) -> list[Any]:
    words = [*_counted(call.name.encode()), *_counted(range(len(allocations)))]
    for operands in (call.inputs, call.outputs):
        words.append(len(operands))
        for item in operands:
            before_end = len(allocations[item.allocation]) - item.offset_bytes if item.allocation >= 0 else 0
            words += [item.allocation, before_end, item.size_bytes, item.type, *_counted(item.shape), item.format]
    words.append(len(call.attributes))
    for name in call.attributes:
        words += _counted(name.encode())
    for kind, value in call.attributes.values():
        element, values = kind.removeprefix("List"), value if isinstance(value, list) else [value]
        words += _counted(os.fsencode(value) if element == "String" else b"")
        words += _counted(values if element == "Int" else [])
        words += _counted([float(item) for item in values] if element in ("Float", "Double") else [])
        words += _counted([int(item) for item in values] if element == "Bool" else [])
    return words
