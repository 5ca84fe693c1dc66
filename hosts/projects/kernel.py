"""An operator's kernel, built for one combination of types and one tiling key."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from davsim.base.errors import CompileError
from davsim.frontend.c_types import CType
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.module import Module
from davsim.frontend.program import DeviceCode, Program
from davsim.frontend.source.unit import ENTRY_VARIABLE, Source
from davsim.hosts.projects import entry
from davsim.hosts.projects.definition import Definition
from davsim.hosts.projects.dispatch import Function, Survey, with_key
from davsim.hosts.projects.headers import Finder
from davsim.hosts.projects.project import Project
from davsim.hosts.projects.tiling_classes import TilingClasses
from davsim.isa.model.machine import Machine


def _unqualified(name: str) -> str:
    return name.partition("<")[0].rpartition("::")[2].strip()


@dataclass(frozen=True)
class Variant:
    """The kernel's source under one set of macros."""

    source: Source
    survey: Survey
    function: Function
    key: int
    definition: Definition
    classes: TilingClasses
    machine: Machine
    core: str | None
    finder: Finder
    _programs: dict[bytes | None, Program] = field(default_factory=dict)

    @property
    def has_workspace(self) -> bool:
        """After the tensors come the shapes that the kernel works out, if any, the workspace and the tiling data."""
        definition, names = self.definition, self.function.parameters
        tensors = [tensor.name for tensor in definition.tensors.values()]
        if any(tensor.shape_from_kernel for tensor in definition.outputs):
            tensors.append("the output shapes")
        if len(names) - len(tensors) not in (1, 2):
            raise CompileError(
                f"{self.source.path}: {self.function.name}({', '.join(names)}) does not fit {definition.name}, which "
                f"passes {', '.join(tensors)}, the workspace and the tiling data"
            )
        return len(names) - len(tensors) == 2

    def _registered(self) -> str:
        """The struct that the kernel names for this key, or an empty string."""
        return self.survey.instance(self.key).struct or self.survey.first_note("default")

    def host_class(self) -> CType | None:
        """The tiling class that the host code registers for this key, unless the kernel registers its own struct."""
        classes, name = self.classes, _unqualified(self._registered())
        if name:
            return None if name in self.survey.defined_structs else classes.by_name.get(name)
        return classes.registered(self.definition.name, self.key)

    def own_struct(self, program: Program, host_name: str, size_bytes: int | None) -> CType | None:
        """The plain struct that the data most likely is. `host_name` is the type that the tiling function filled."""
        structs = {_unqualified(item.name): item for part in program.parts.values() for item in part.module.structs}
        names = map(_unqualified, [host_name, self._registered(), *self.survey.notes("struct")])
        named = [structs[name] for name in names if name and name in structs]
        named = named or [struct for name, struct in structs.items() if "tiling" in name.lower()]
        return next((struct for struct in named if size_bytes in (None, struct.size_bytes)), None)

    def program(self, constant: bytes | None) -> Program:
        """`constant` is the tiling data of a static shape."""
        if constant not in self._programs:
            # The survey was of one kind of core, and the other may include more.
            self._programs[constant] = self.finder.retrying(self.source, partial(self._build, constant))
        return self._programs[constant]

    def _build(self, constant: bytes | None, completed: Source) -> Program:
        host_class, survey = self.host_class(), self.survey
        host_class = self.classes.by_key.get(self.definition.name, host_class)
        default = self._registered() or (host_class.name if host_class else "")
        source = entry.wrapped(
            completed,
            self.function,
            survey.instance(self.key),
            has_workspace=self.has_workspace,
            structs=self.classes.declarations({*survey.words, default}, survey.defined_structs),
            default_struct=default,
            constant=constant,
        )
        return DeviceCode(source, self.machine, self.core).program(self._entry)

    def _entry(self, module: Module) -> KernelInfo:
        """The generated entry, with the source line and the core annotations of the user's kernel, which it calls."""
        (wrapper,) = (kernel for kernel in module.kernels if ENTRY_VARIABLE in kernel.annotations)
        inner = (k for k in module.kernels if k is not wrapper and _unqualified(k.name) == self.function.name)
        own = next(inner, wrapper)
        return replace(wrapper, frame=own.frame, annotations=wrapper.annotations | own.annotations)


class KernelSource:
    def __init__(
        self, project: Project, given: Source, classes: TilingClasses, machine: Machine, core: str | None
    ) -> None:
        """`given` holds the user's include folders and macros."""
        self._project, self._given, self._classes, self._machine, self._core = project, given, classes, machine, core
        self._finder = Finder(project, host=False)
        self._variants: dict[object, Variant] = {}

    def variant(self, definition: Definition, macros: Mapping[str, str], key: int) -> Variant:
        identity = (key, *macros.items())
        if identity not in self._variants:
            project, given, settings = self._project, self._given, definition.settings
            path = project.kernel_source(definition.name, settings.get("opFile.value", ""))
            options = project.build.kernel
            source = Source(
                path,
                (*given.include_dirs, *project.kernel_include_dirs),
                {**macros, **options.defines, **given.defines},
                companions=tuple(options.forced_headers),
                machine=self._machine,
            )
            source = with_key(source, key)
            survey = self._finder.retrying(source, Survey.of)
            function = entry.kernel_function(survey, settings.get("opInterface.value", ""), path.stem, definition.name)
            self._variants[identity] = Variant(
                source,
                survey,
                function,
                key,
                definition,
                self._classes,
                self._machine,
                self._core,
                self._finder,
            )
        return self._variants[identity]
