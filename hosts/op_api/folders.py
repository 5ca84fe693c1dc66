"""Finds operator projects, and reads from their text which operators and aclnn functions they have. An operator's
host code is compiled only when it is asked for."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from davsim.base.errors import NotModelledError
from davsim.base.files import read_text
from davsim.frontend.source.unit import Source
from davsim.hosts.ai_cpu.program import AI_CPU_FOLDER, CpuProgram
from davsim.hosts.op_api.entries import FIRST_CALL
from davsim.hosts.operators.operator import Operator, operators_of
from davsim.hosts.projects.project import SOURCE_SUFFIXES, Project, code_of, files_under, is_calling_layer
from davsim.isa.model.machine import Machine

_PARTS = {"op_kernel", AI_CPU_FOLDER, "op_host", "op_api"}
_SKIPPED = re.compile(r"tests?|stubs?|scripts|third_party|build(?:_out)?|\..*")
_DECLARATION = re.compile(rf"\baclnnStatus\s+(aclnn\w+){FIRST_CALL}\s*\(([^;{{}}]*)\)\s*;")
_FIRST_CALL = re.compile(
    rf"(\bstatic\s[\w\s]*?)?\baclnnStatus\s+(?:\w+\s+)*(aclnn\w+){FIRST_CALL}\s*\(([^;{{}}]*)\)\s*\{{"
)


@dataclass(frozen=True)
class Settings:
    """For every kernel."""

    machine: Machine
    core: str | None = None
    auto_sync: bool | None = None


class Folder:
    def __init__(self, source: Source, settings: Settings) -> None:
        self.source, self.path, self.settings = replace(source, machine=settings.machine), source.path, settings
        self.project = Project(source.path, settings.machine.target.configuration_names(settings.machine.name)[0])
        self._operators: dict[str, Operator] = {}

    @cached_property
    def _host_texts(self) -> list[str]:
        """Of the files that define operators."""
        host = self.path / "op_host"
        files = files_under(host if host.is_dir() else self.path, SOURCE_SUFFIXES)
        return [code_of(path) for path in files if "OP_ADD" in read_text(path)]

    @cached_property
    def versions(self) -> dict[str, set[int]]:
        """Of the generated interface of each operator."""
        found: dict[str, set[int]] = {}
        for text in self._host_texts:
            named = set(re.findall(r"\.\s*Version\s*\(\s*(\w+)", text))
            values = [re.search(rf"\b{name}\b[\s={{(]+(\d+)", text) or re.match(r"(\d+)", name) for name in named]
            for operator in re.findall(r"^(?!\s*#\s*define).*?\bOP_ADD\s*\(\s*(\w+)", text, re.MULTILINE):
                found[operator] = {0, *(int(value[1]) for value in values if value)}
        return found

    @cached_property
    def api_folders(self) -> list[Path]:
        return [folder for name in ("op_api", "op_host/op_api", "op_host") if (folder := self.path / name).is_dir()]

    @cached_property
    def api_sources(self) -> list[Path]:
        """The hand-written aclnn functions, and the level-0 operators that they call."""
        files = [
            path for folder in self.api_folders for path in sorted(folder.iterdir()) if path.suffix in SOURCE_SUFFIXES
        ]
        return [path for path in files if path.parent.name == "op_api" or _is_api(path)]

    @cached_property
    def written(self) -> dict[str, tuple[Path, list[str]]]:
        """By the name of the second call, the file and the parameters of each first call but for its two results."""
        return {
            name: (path, [item.strip() for item in parameters.split(",")[:-2]])
            for path in self.api_sources
            for static, name, parameters in _FIRST_CALL.findall(code_of(path))
            if not static
        }

    @cached_property
    def declared(self) -> dict[str, tuple[Path, list[str]]]:
        """As `written`, for its headers. Another project may have the source."""
        return {
            name: (path, [item.strip() for item in parameters.split(",")[:-2]])
            for folder in self.api_folders
            for path in sorted(folder.glob("aclnn_*.h"))
            for name, parameters in _DECLARATION.findall(code_of(path))
        }

    @cached_property
    def cpu_program(self) -> CpuProgram | None:
        """Its kernels for the AI CPU."""
        return CpuProgram(self.source, self.project) if (self.path / AI_CPU_FOLDER).is_dir() else None

    def refuse_other_devices(self, name: str) -> None:
        if self._host_texts and all("HcclGroup" in text for text in self._host_texts):
            raise NotModelledError(f"{name} communicates with other devices ({self.path}), and davsim models one")

    def operator(self, name: str) -> Operator:
        if name not in self._operators:
            self.refuse_other_devices(name)
            if (self.path / AI_CPU_FOLDER).is_dir() and not (self.path / "op_kernel").is_dir():
                raise NotModelledError(f"{name} runs on an AI CPU ({self.path}); only hand-written op_api can start it")
            settings = self.settings
            self._operators[name] = Operator(self.source, settings.machine, name, settings.core, settings.auto_sync)
        return self._operators[name]


def _is_api(path: Path) -> bool:
    """For a file that lies among the tiling code."""
    text = read_text(path)
    return ("l0op" in text or path.name.startswith("aclnn_")) and is_calling_layer(text) and "OpExecute" not in text


def _projects_under(top: Path) -> Iterator[Path]:
    for parent, folders, _ in os.walk(top):
        if _PARTS.intersection(folders):
            yield Path(parent)
        folders[:] = sorted(name for name in folders if name not in _PARTS and not _SKIPPED.fullmatch(name))


def folders_in(source: Source, settings: Settings) -> list[Folder]:
    """`source` is a project, or any folder above several."""
    own = Folder(source, settings)
    if not (source.path / "op_kernel").is_dir():
        found = [Folder(replace(source, path=path), settings) for path in _projects_under(source.path)]
        if any(folder.versions or folder.written for folder in found):
            return found
    if not (own.versions or own.written):  # A macro hides them, or else this says what is wrong.
        operators = operators_of(source, settings.machine, settings.core, settings.auto_sync)
        own.versions.update({operator.name: {0} for operator in operators})
    return [own]


def library_of(folder: Folder) -> list[Folder]:
    """All projects of the library that it is part of."""
    paths = _projects_under(folder.project.root)
    return [Folder(replace(folder.source, path=path), folder.settings) for path in paths if path != folder.path]
