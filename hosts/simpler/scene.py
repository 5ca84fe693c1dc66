"""Builds a scene's `CALLABLE`: its orchestration into a program, and its kernels into leaves."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from davsim.base.errors import ArgumentError, CompileError, FileError
from davsim.base.files import read_bytes, read_text
from davsim.base.fingerprint import digest
from davsim.frontend.clang.cache import built
from davsim.frontend.program import Program
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import compiler
from davsim.hosts.tasks import channel
from davsim.hosts.tasks.leaves import Leaf, build_leaves
from davsim.isa.model.machine import Machine
from davsim.languages.pto.checkout import PtoHeaders

RUNTIME = "tensormap_and_ringbuffer"
_TESTED_COMMIT = "6ebaf771"
_PTO_VARIABLE = "PTO_ISA_ROOT"
_CORES = {"aic": "cube", "aiv": "vector"}
_RUNTIME_FOLDER = f"src/a2a3/runtime/{RUNTIME}"
_INCLUDED = (
    *(f"{_RUNTIME_FOLDER}/{name}" for name in ("runtime", "orchestration", "common", "..")),
    *("src/common/task_interface", "src/common", "src/a2a3/platform/include", "src/common/platform/include"),
)
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Scene:
    name: str
    source: Path
    """Of the orchestration."""
    executable: Path
    entry: str
    configuration: str
    kernels: Mapping[int, Program]
    """By `func_id`."""


def pto_headers(root: Path) -> PtoHeaders:
    """Those that the variable names, or else the clone that simpler keeps. `root` is simpler's checkout."""
    given, clone, pin = os.environ.get(_PTO_VARIABLE), root / "build" / "pto-isa", root / "pto_isa.pin"
    needed = (
        f"this simpler pins commit {read_text(pin).strip()[:8]}"
        if pin.exists()
        else "take the commit that simpler pins"
    )
    return PtoHeaders(Path(given) if given else clone if clone.is_dir() else None, _PTO_VARIABLE, needed)


def build_scene(name: str, callable_spec: Mapping[str, Any], root: Path, machine: Machine) -> Scene:
    orchestration, incores, headers = callable_spec["orchestration"], callable_spec["incores"], pto_headers(root)
    folders = tuple((root / folder).resolve() for folder in _INCLUDED)
    for_kernels = (headers.include_folder(), headers.inner_folder(), root / "simpler_setup" / "incore", *folders)
    leaves = [_leaf(incore, for_kernels) for incore in incores]
    source = Path(orchestration["source"]).resolve()
    executable, programs = _build_orchestration(source, root, folders), build_leaves(leaves, machine, headers)
    kernels = {
        incore["func_id"]: _named(programs[leaf], incore.get("name") or leaf.path.stem)
        for incore, leaf in zip(incores, leaves, strict=True)
    }
    configuration = orchestration.get("config_name") or "aicpu_orchestration_config"
    return Scene(name, source, executable, orchestration["function_name"], configuration, kernels)


def _named(program: Program, name: str) -> Program:
    """Every kernel's function is called `kernel_entry`."""
    part = replace(program.main, kernel=replace(program.main.kernel, name=name))
    return replace(program, parts={program.core: part})


def _leaf(incore: Mapping[str, Any], folders: Sequence[Path]) -> Leaf:
    path = Path(incore["source"]).resolve()
    read_bytes(path)
    if incore["core_type"] not in _CORES:
        raise ArgumentError(f"{path}: its core_type is {incore['core_type']!r}, and not one of {', '.join(_CORES)}")
    # Folders of the vendor's toolkit are left out, since davsim has its own headers for Ascend C.
    extra = (Path(os.path.expandvars(str(folder))) for folder in incore.get("extra_include_dirs", ()))
    folders = (*folders, *(folder for folder in extra if folder.is_dir()))
    return Leaf(path, "kernel_entry", _CORES[incore["core_type"]], folders, (("MEMORY_BASE", "1"),))


def _build_orchestration(source: Path, root: Path, folders: Sequence[Path]) -> Path:
    runtime = root / _RUNTIME_FOLDER
    if not (runtime / "runtime" / "pto_dep_compute.h").is_file():
        raise FileError(
            f"{runtime} lacks the sources that davsim takes edges from; it was tested at commit {_TESTED_COMMIT}"
        )
    read_bytes(source)
    folders = (*folders, root / "src/common/log/include", Path(channel.__file__).parent)

    def compiled(path: Path) -> Path:
        is_users = path == source
        try:
            text = compiler.preprocess(
                Source(path, folders), *(("-include", str(_HERE / "lines.h")) if is_users else ())
            )
            return compiler.compile_object(path, text, "-O0", precompile=is_users)
        except CompileError as error:
            if is_users:
                raise
            raise CompileError(
                f"{error}\n{root} does not fit davsim, which was tested at commit {_TESTED_COMMIT}"
            ) from None

    support = [
        _HERE / "runtime.cpp",
        runtime / "runtime/shared/pto_tensormap.cpp",
        *sorted(runtime.glob("orchestration/*.cpp")),
    ]
    objects = compiler.in_parallel(compiled, [source, *support])
    key = digest([str(path) for path in objects])
    return built("host", key, lambda folder: compiler.link([*objects, "-rdynamic"], folder / "scene")) / "scene"
