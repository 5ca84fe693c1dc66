"""The flags that describe a case, which `run`, `op` and `sweep` share. Each is named after its setting in `Case`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from davsim._cli import options
from davsim._cli.options import flag
from davsim._cli.run_options import flags_of, given_options, option_flags
from davsim.base.documents import checked_file, parse_json
from davsim.base.errors import ArgumentError
from davsim.sim.options import SPELLINGS

if TYPE_CHECKING:
    from davsim._cases.model import Case, Tolerance

_ASSIGNMENTS = {"args": "--arg", "outputs": "--out", "vars": "--var", "compare_as": "--compare-as"}
_ASSIGNMENTS |= {"attrs": "--attr", "formats": "--format"}
_SHAPING = (
    "chip",
    *(name for name, spelling in SPELLINGS.items() if spelling.names_baseline),
    "entry",
    "core",
    "auto_sync",
    "block_dim",
    "tiling",
    "vars",
    "args",
    "outputs",
    "defines",
    "tiling_key",
    "attrs",
    "formats",
    "workspace",
    "static",
)
"""The flags that change the work, and so are part of the case's name in a baseline."""


def _case_flags(
    args: Annotated[
        list[str] | None,
        flag("--arg", "NAME=VALUE", "An argument: f16[33,1000] (random), w.npy, b.bin:f32[64], 4096, ..."),
    ] = None,
    outputs: Annotated[
        list[str] | None, flag("--out", "NAME=ARRAY", "An output: f16[33,1000], or zeros:f32[8] to start from data.")
    ] = None,
    vars: Annotated[list[str] | None, flag("--var", "NAME=VALUE", "A name for use in shapes and expressions.")] = None,
    block_dim: Annotated[str | None, flag("--block-dim", "N", "How many blocks to launch.")] = None,
    tiling: Annotated[str | None, flag("--tiling", "JSON|FILE", "Tiling data: its fields, or a file of bytes.")] = None,
    tiling_key: Annotated[str | None, flag("--tiling-key", "N", "The tiling key to build the kernel for.")] = None,
    attrs: Annotated[list[str] | None, flag("--attr", "NAME=VALUE", "An attribute of an operator.")] = None,
    formats: Annotated[
        list[str] | None, flag("--format", "NAME=FORMAT", "The format of an operator's tensor, such as NCHW.")
    ] = None,
    workspace: Annotated[
        str | None, flag("--workspace", "BYTES", "The workspace of an operator's kernel, without the system's part.")
    ] = None,
    static: Annotated[
        bool | None, flag("--static", None, "Build an operator's tiling data in as a constant, as for a static shape.")
    ] = None,
    edges: Annotated[
        str | None, flag("--edges", "KINDS", "Mix into random data: all, or of zeros,subnormals,huge,ties,inf,nan.")
    ] = None,
    golden: Annotated[
        str | None, flag("--golden", "FILE", "A .py that defines golden(...), expected arrays, or an AKG graph.")
    ] = None,
    standard: Annotated[str | None, flag("--standard", "NAME", "Compare under a named standard.")] = None,
    rtol: Annotated[
        list[str] | None, flag("--rtol", "[NAME=]X", "The relative tolerance of one output, or of all others.")
    ] = None,
    atol: Annotated[
        list[str] | None, flag("--atol", "[NAME=]X", "The absolute tolerance of one output, or of all others.")
    ] = None,
    uncompared: Annotated[list[str] | None, flag("--uncompared", "NAME", "Leave this output uncompared.")] = None,
    compare_as: Annotated[
        list[str] | None, flag("--compare-as", "NAME=TYPE", "Decode an output's bytes, as fp8_e4m3 or int4, say.")
    ] = None,
    chip: options.Chip = None,
    entry: Annotated[str | None, flag("--entry", "NAME", "The kernel or operator, if there are several.")] = None,
    core: Annotated[str | None, flag("--core", "vector|cube|mix", "The cores it runs on; detected by default.")] = None,
    auto_sync: options.AutoSync = None,
    include_dirs: options.IncludeDirs = None,
    defines: options.Defines = None,
) -> None:
    """Only the signature is used."""


CASE_FLAGS = [*flags_of(_case_flags), *option_flags()]
"""A command receives them as `**flags`, for `load_case`."""


def load_case(path: Path, flags: dict[str, Any]) -> "Case":
    """The case in a case file, or one for a kernel or an operator's folder, with the flags laid over it."""
    from dataclasses import replace

    from davsim._cases.casefile import read_case
    from davsim._cases.limits import reading_under
    from davsim._cases.model import Case, absolute, anchored
    from davsim._cases.running.streams import is_stream

    changes = _settings(flags)
    with reading_under(changes.get("limits", {})):
        source = absolute(str(path if path.is_dir() else checked_file(path)))
        if path.is_dir():
            case = Case(op=source, origin=source)
        else:
            case = read_case(path) if path.suffix.lower() == ".toml" else Case(kernel=source, origin=source)
    if is_stream(case):  # It has no source text to accept findings by, and may be one case among kernels.
        changes = {name: value for name, value in changes.items() if name not in ("accepted", "update_accepted")}
    point: dict[str, Any] = {}
    for name in filter(changes.__contains__, _SHAPING):
        point |= sorted(changes[name].items()) if isinstance(changes[name], dict) else {name: changes[name]}
    return replace(case.overridden(anchored(changes, Path())), point=point)


def case_or_project(folder: Path, flags: dict[str, Any]) -> Path:
    """A folder's `case.toml`, unless flags give the arguments for the operator project that the folder holds."""
    from davsim.hosts.operators.autofuse.folder import is_autofuse_folder

    has_case = (folder / "case.toml").is_file()
    is_project = (folder / "op_kernel").is_dir() or is_autofuse_folder(folder)
    return folder if (is_project and flags.get("args")) or not has_case else folder / "case.toml"


def refuse_overwriting(case: "Case", outputs: list[Path | None]) -> None:
    options.refuse_overwriting(dict.fromkeys(map(Path, (case.origin, *case.paths())), "a file of the case"), outputs)


def refuse_without_values(case: "Case", feature: str) -> None:
    """For what replays a kernel to look at its memory."""
    from davsim._cases.running.streams import is_stream

    if is_stream(case):
        raise ArgumentError(f"{feature} needs a kernel with source lines, and {case.name()} is a VTA stream")
    if not case.setting("values"):
        raise ArgumentError(f"{feature} shows values, so it cannot go with values off")


def _settings(flags: dict[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in flags.items() if name not in SPELLINGS and value not in (None, [], ())}
    for name, value in settings.items():
        if name in _ASSIGNMENTS:
            settings[name] = options.parse_assignments(_ASSIGNMENTS[name], value)
        elif name in ("rtol", "atol"):
            settings[name] = _tolerance(f"--{name}", value)
        elif name == "defines":
            settings[name] = options.parse_defines(value)
        elif name == "tiling" and value.lstrip().startswith("{"):
            settings[name] = parse_json(value, "--tiling")
        elif name == "auto_sync":
            settings[name] = options.parse_auto_sync(value)
        elif isinstance(value, list | tuple):
            settings[name] = list(map(str, value))
    if both := settings.get("args", {}).keys() & settings.get("outputs", {}).keys():
        name = min(both)
        raise ArgumentError(f"{name} has both --arg and --out; for an array changed in place, give --out its data")
    return settings | given_options(flags)


def _tolerance(flag: str, given: list[str]) -> "Tolerance":
    """From values such as `0.01` and `q=1`. Of several without a name, the last counts."""
    from davsim._cases.model import OTHER_OUTPUTS

    texts = options.parse_assignments(flag, [text for text in given if "=" in text])
    if plain := [text for text in given if "=" not in text]:
        texts[OTHER_OUTPUTS] = plain[-1]
    table = {}
    for name, text in texts.items():
        try:
            table[name] = float(text)
        except ValueError:
            raise ArgumentError(f"{flag}: {text!r} is not a number; write X or NAME=X") from None
    return table[OTHER_OUTPUTS] if table.keys() == {OTHER_OUTPUTS} else table
