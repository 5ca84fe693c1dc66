"""A kernel file on its own, with a build for each tiling key."""

from dataclasses import replace
from functools import cached_property

from davsim.base.errors import ArgumentError, CompileError
from davsim.frontend.program import NoKernelError, Program, build_program
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx.build import HostKernel
from davsim.hosts.projects.cmake import Options, kernel_options
from davsim.hosts.projects.dispatch import KEY_MACRO, NO_KEY, Instance, Survey, check_key, with_key
from davsim.hosts.projects.entry import kernel_function
from davsim.isa.model.machine import Machine

_CORES = {(0, 1): "vector", (1, 0): "cube", (1, 1): "mix", (1, 2): "mix"}


def builds_of(source: Source, machine: Machine, entry: str | None, core: str | None) -> "Builds":
    """A file that does not compile by itself gets the folders and macros that its project's build gives it."""
    try:
        return Builds(source, machine, entry, core)
    except CompileError:
        options = kernel_options(source.path, machine.target.configuration_names(machine.name)[0])
        if options is None or not (options.include_dirs or options.defines):
            raise
    return Builds(with_options(source, options), machine, entry, core)


def for_launch(kernel: HostKernel, key: int | None, place: str) -> HostKernel:
    """The build for a host's launch. `place` is its line, to start a message with."""
    if key not in kernel.variants:
        kernel.variants[key] = _keyed(kernel, key, place)
    return kernel.variants[key]


def _keyed(kernel: HostKernel, key: int | None, place: str) -> HostKernel:
    code = kernel.code
    if not _mentions_key(kernel.program()):
        return kernel
    if KEY_MACRO in code.source.defines:
        digits = code.source.defines[KEY_MACRO].rstrip("ULul")
        survey = Survey.of(code.source, code.first_kind())
        if digits.isdecimal() and not survey.is_template:
            survey.instance(int(digits))  # Refuses a key that has no branch.
        return kernel
    if key is None:
        refuse_keyless(kernel.program(), code.source, place)
        return kernel
    survey = Survey.of(code.source, code.first_kind())
    known = survey.keys()
    if _tests_key(survey, kernel.info.name) and known and key not in known:
        raise ArgumentError(
            f"{place}{kernel.info.name} has no branch for the tiling key {key}; {survey.key_choices()}. "
            "Choose one with ICPU_SET_TILING_KEY"
        )
    return HostKernel(kernel.info, code.with_source(with_key(code.source, key)), kernel.auto_sync, kernel.notes)


def refuse_keyless(program: Program, source: Source, place: str) -> None:
    """For a launch that has no tiling key. A kernel that tests for one would take none of its branches."""
    if not _mentions_key(program):
        return
    name, survey = program.main.kernel.name, Survey.of(source, program.layout[-1])
    if _tests_key(survey, name):
        raise ArgumentError(
            f"{place}{name} tests its tiling key, and this kind of launch has none; {survey.key_choices()}. "
            f"Build it for one with -D {KEY_MACRO}=N, call ICPU_SET_TILING_KEY, or run its operator with `davsim op`"
        )


def _mentions_key(program: Program) -> bool:
    return any("TILING_KEY_" in text for text in program.sources.values())


def _tests_key(survey: Survey, name: str) -> bool:
    """If no kernel of the file does so in its own body, then any may, through a function that it calls."""
    testing = [kernel.name for kernel in survey.kernels if kernel.tests_key]
    return name.partition("<")[0] in testing if testing else NO_KEY in survey.words


def with_options(source: Source, options: Options) -> Source:
    folders = (*source.include_dirs, *options.include_dirs)
    return replace(source, include_dirs=folders, defines={**options.defines, **source.defines})


class Builds:
    def __init__(self, source: Source, machine: Machine, entry: str | None, core: str | None) -> None:
        self._source, self._machine, self._entry, self._core = source, machine, entry, core
        self._by_key: dict[int, Program] = {}
        self._is_template = False
        try:
            self.first = build_program(source, machine, entry, core)
            """The build without a key. Every other build has the same parameters."""
        except NoKernelError:
            if not self._survey.is_template:
                raise
            self._is_template = True
            self.first = self._build(source, self._survey.first_instance())

    @cached_property
    def _survey(self) -> Survey:
        return Survey.of(self._source)

    @cached_property
    def _needs_key(self) -> bool:
        return self._is_template or (_mentions_key(self.first) and NO_KEY in self._survey.words)

    def program(self, key: int | None) -> Program:
        if key is None and not self._needs_key:
            return self.first
        if key is None and len(self._survey.keys()) != 1:
            raise ArgumentError(
                f"{self.first.main.kernel.name} needs a tiling key; {self._survey.key_choices()}. "
                "Give --tiling-key (tiling_key in Python)"
            )
        key = self._survey.keys()[0] if key is None else check_key(key)
        if key not in self._by_key:
            instance = self._survey.instance(key) if self._needs_key else Instance()
            self._by_key[key] = self._build(with_key(self._source, key), instance)
        return self._by_key[key]

    def _build(self, source: Source, instance: Instance) -> Program:
        if self._is_template:
            name = kernel_function(self._survey, self._entry or source.path.stem).name
            source = replace(source, instantiate=name + instance.arguments, lone_type=instance.lone_type)
        core = self._core or _CORES.get(instance.ratio or (0, 0))
        program = build_program(source, self._machine, self._entry, core)
        return replace(program, layout=program.layout[:2]) if instance.ratio == (1, 1) else program
