"""A generated folder's kernel, built as the vendor's tools build it."""

from dataclasses import replace

from davsim.base.errors import CompileError
from davsim.frontend.c_types import CType, Member
from davsim.frontend.program import Program
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx.build import built_device_code
from davsim.hosts.operators.autofuse.folder import STRUCT, Folder
from davsim.hosts.projects.dispatch import Survey, with_key
from davsim.hosts.projects.entry import kernel_function
from davsim.isa.model.machine import Machine

_FOR_GRAPH_ENGINE = {"HAVE_WORKSPACE": "1", "HAVE_TILING": "1"}
"""Its entry hands the kernel the user's part of the workspace. Inductor launches the kernel directly."""


class FusedKernel:
    def __init__(self, folder: Folder, given: Source, chip: Machine, entry: str | None, core: str | None) -> None:
        """`given` holds the user's include folders and macros."""
        macros = {"AUTO_FUSE_DEVICE": "1", **({} if folder.for_inductor else _FOR_GRAPH_ENGINE), **given.defines}
        self._source, self._core = replace(given, path=folder.kernel, defines=macros, machine=chip), core
        self._survey = Survey.of(with_key(self._source, 0))
        function = kernel_function(self._survey, entry or folder.kernel.stem.removesuffix("_op_kernel"))
        self.name, names = function.name, function.parameters
        if "workspace" not in names[-2:]:
            raise CompileError(
                f"{folder.kernel}: {self.name}({', '.join(names)}) does not end with `workspace` and the tiling data, "
                "as Autofuse's kernels do"
            )
        self._programs: dict[tuple[int, bytes | None], Program] = {}
        self._first = self.program(next(iter(self._survey.keys()), 0), None)
        parameters, end = self._first.main.kernel.parameters, names.index("workspace")
        self.operands: tuple[Member, ...] = parameters[:end]
        """Its tensors and scalars."""
        self.tiling_parameter = next(iter(parameters[end + 1 :]), None)

    @property
    def struct(self) -> CType | None:
        """None if the kernel has no use for its tiling data."""
        structs = (struct for part in self._first.parts.values() for struct in part.module.structs)
        return next((struct for struct in structs if struct.name == STRUCT), None)

    def program(self, key: int, constant: bytes | None) -> Program:
        """`constant` is tiling data to build into it."""
        if (key, constant) not in self._programs:
            self._survey.instance(key)
            source = with_key(self._source, key)
            if constant is not None:
                source = replace(source, kernel_prologue=self._reading(constant))
            code = built_device_code(source, self._core)
            self._programs[key, constant] = code.program(
                lambda module: next(kernel for kernel in module.kernels if kernel.name == self.name)
            )
        return self._programs[key, constant]

    def _reading(self, constant: bytes) -> str:
        """Statements after which the last parameter gives these bytes."""
        assert self.tiling_parameter
        declaration = f'alignas(8) static constexpr char davsim_tiling[] = "{_escaped(constant)}"; '
        if self.tiling_parameter.ctype.kind == "pointer":
            return declaration + "{0} = (uint8_t*)davsim_tiling;"
        return declaration + "__builtin_memcpy(&{0}, davsim_tiling, sizeof({0}));"


def _escaped(data: bytes) -> str:
    return "".join(f"\\{byte:03o}" for byte in data)
