"""What a folder that Autofuse generated holds, and which of the generator's forms it has."""

import re
from dataclasses import dataclass
from pathlib import Path

from davsim.base.errors import FileError, NotModelledError
from davsim.frontend.source import tokens
from davsim.hosts.projects.project import code_of

HEADER = "autofuse_tiling_data.h"
STRUCT = "AutofuseTilingData"
_KERNEL_FILES = ("*_op_kernel.cpp", "kernel.cpp")
_BODY = re.compile(r"\s*\{")
_CONSTANT = re.compile(rf"\bconst(?:expr)?\s+{STRUCT}\s+t\b\s*(?:=[^;]*)?;")


def is_autofuse_folder(path: Path) -> bool:
    return any((path / part / HEADER).is_file() for part in ("", "device", "host"))


@dataclass(frozen=True)
class Folder:
    kernel: Path
    solver_files: tuple[Path, ...]
    sizes: dict[str, str]
    """The C++ type of each symbolic size, in the order in which the solver takes them."""
    for_inductor: bool
    """Or else for the graph engine."""
    is_static: bool
    """Its shapes are fixed, so the vendor's build makes the tiling data a constant of the kernel."""
    constant: str
    """The kernel's declaration of that constant, if the folder was kept after that step."""
    has_search: bool
    """Whether the solver can list several solutions."""
    key_function: str
    """The text of the function that gives the kernel's tiling key, if it has any."""

    @classmethod
    def read(cls, path: Path) -> "Folder":
        device, host = (path / part if (path / part).is_dir() else path for part in ("device", "host"))
        kernels = [file for pattern in _KERNEL_FILES for file in sorted(device.glob(pattern))]
        if len(kernels) != 1:
            raise FileError(f"{device}: expected one kernel file, {' or '.join(_KERNEL_FILES)}; found {len(kernels)}")
        files = tuple(sorted(host.glob("*tiling_func*.cpp")))
        text, kernel_text = "\n".join(map(code_of, files)), code_of(kernels[0])
        if f"CV{STRUCT}" in text or "cube_tiling" in text or (device / "cv_common").is_dir():
            raise NotModelledError(
                f"{path}: this kernel is fused with a matmul or a convolution, and so needs the sources of the "
                "toolkit's built-in operators, which davsim lacks"
            )
        solve = _definition(text, "AutofuseTiling")
        place = next((i for i, item in enumerate(solve[0]) if STRUCT in item), None) if solve else None
        if solve is None or place is None:
            raise FileError(f"{host}: no file named *tiling_func*.cpp defines AutofuseTiling(..., {STRUCT}*, ...)")
        parameters, _ = solve
        key_function, constant = _definition(text, "FindBestTilingKey"), _CONSTANT.search(kernel_text)
        return cls(
            kernels[0],
            files,
            sizes={item.split()[-1]: " ".join(item.split()[:-1]) for item in parameters[:place]},
            for_inductor="ResLimit" in parameters[-1],
            is_static=_definition(text, "GenConstTilingData") is not None,
            constant=constant[0] if constant else "",
            has_search=_definition(text, "GenerateTopnSolutions") is not None,
            key_function=f"({key_function[0][0]}) {key_function[1]}" if key_function else "",
        )


def _definition(text: str, name: str) -> tuple[list[str], str] | None:
    """A function's parameters and its body."""
    for _, parameters, end in tokens.calls(text, rf'extern\s+"C"[\w\s*]+\b{name}\s*\('):
        opening = _BODY.match(text, end)
        closing = tokens.closing(text, opening.end() - 1) if opening else None
        if opening and closing and parameters:
            return parameters, text[opening.end() - 1 : closing + 1]
    return None
