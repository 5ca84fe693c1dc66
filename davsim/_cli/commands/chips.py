"""`davsim chips`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from davsim._cli import options, output
from davsim.base.errors import ArgumentError
from davsim.base.files import write_atomically

if TYPE_CHECKING:
    from davsim._cli.calibration import Profiled
    from davsim.isa.davinci.common.chip import Chip

_LEAST_CHANGE = 0.01


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[CHIP]", help="Show this chip's parameters: a name, or a chip file.")
    ] = None,
    chip_option: options.Chip = None,
    score: Annotated[bool, typer.Option("--score", help="Print the chip's error against measurements.")] = False,
    refit: Annotated[
        Path | None, typer.Option(metavar="OUT.toml", help="Fit the chip to measurements, and write it here.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Measurements of single instructions, in place of davsim's.")
    ] = None,
    traces: Annotated[
        list[Path] | None, typer.Option("--trace", metavar="TRACE", help="A kernel that you have profiled.")
    ] = None,
    profiles: Annotated[
        list[Path] | None,
        typer.Option("--profile", metavar="CSV", help="The profiler's table for each --trace, or one for them all."),
    ] = None,
    l2: Annotated[str, typer.Option(metavar="cold|warm", help="The state of L2 when they were profiled.")] = "cold",
    json_file: options.Json = None,
) -> None:
    """List the chips and how well each is calibrated, or show, score or refit one."""
    from davsim.isa.davinci.generation import load_chip
    from davsim.isa.targets import DEFAULT_CHIP

    if name and chip_option:
        raise ArgumentError("name the chip once: as an argument, or with --chip")
    name, measurements = name or chip_option, figures or traces or profiles
    if figures and (traces or profiles):
        raise ArgumentError("give either --figures, or --trace with --profile")
    if refit and refit.suffix.lower() != ".toml":
        raise ArgumentError(f"--refit {refit}: the name of a chip file ends in .toml")
    if not (score or refit or measurements):
        output.write_json(json_file, _show(load_chip(name)) if name else _list())
        return
    chip, results = load_chip(name or DEFAULT_CHIP), dict[str, object]()
    kernels = _profiled(chip, traces or [], profiles or [], l2)
    if refit:
        results["changed"] = _refit(chip, kernels, figures, refit)
        chip = load_chip(refit)
    if kernels:
        results["kernels"] = _score_kernels(chip, kernels)
    elif score or not refit:
        results["scores"] = _score_figures(chip, figures)
    output.write_json(json_file, {"chip": chip.name, **results})


def _say_table(lines: Sequence[Sequence[object]]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*lines, strict=True)]
    for line in lines:
        output.say("  ".join(f"{cell!s:<{width}}" for cell, width in zip(line, widths, strict=True)).rstrip())


def _facts(chip: "Chip") -> dict[str, Any]:
    keys = ("architecture", "clock_mhz", "cores", "memory_kib")
    return {"name": chip.name, **{key: chip.settings[key] for key in keys}, "calibration": chip.calibration}


def _say_chips(chips: Sequence["Chip"]) -> None:
    from davsim.isa.davinci.common.chip import CALIBRATIONS

    lines = [("chip", "cores", "MHz", "L2 MiB", "HBM GB/s", "calibration")]
    for chip in chips:
        cores = " + ".join(f"{count} {kind}" for kind, count in chip.cores.items())
        sizes = (chip.clock_mhz, chip.memory_bytes["L2"] / (1 << 20), chip.timing["memory.hbm_gb_per_s"].value)
        clock, l2, hbm = (f"{size:.0f}" for size in sizes)
        lines.append((chip.name, cores, clock, l2, hbm, f"{chip.calibration}: {CALIBRATIONS[chip.calibration]}"))
    _say_table(lines)


def _list() -> dict[str, Any]:
    from davsim.isa.davinci.machine import DaVinci
    from davsim.isa.targets import chip_names, load_machine

    machines = [load_machine(name) for name in chip_names()]
    chips = [machine.chip for machine in machines if isinstance(machine, DaVinci)]
    others = [machine for machine in machines if not isinstance(machine, DaVinci)]
    _say_chips(chips)
    if others:
        output.say("\nOf other kinds: " + ", ".join(f"{other.name} ({other.target.title})" for other in others))
    brief = [{"name": other.name, "architecture": other.target.name, "clock_mhz": other.clock_mhz} for other in others]
    return {"chips": [*map(_facts, chips), *brief]}


def _show(chip: "Chip") -> dict[str, Any]:
    from davsim.isa.davinci.common.parameters import STATUSES

    _say_chips([chip])
    output.say("\nKiB: " + ", ".join(f"{name} {kib:,}" for name, kib in chip.settings["memory_kib"].items()) + "\n")
    rows = [(name, f"{value:g}", status, source) for name, (value, status, source) in sorted(chip.timing.items())]
    _say_table([("parameter", "value", "status", "source"), *rows])
    output.say()
    counts = Counter(parameter.status for parameter in chip.timing.values())
    _say_table([(status, counts[status], meaning) for status, meaning in STATUSES.items() if counts[status]])
    output.say()
    _say_table(list(chip.sources.items()))
    timing = {name: parameter._asdict() for name, parameter in chip.timing.items()}
    return {"chips": [{**_facts(chip), "timing": timing, "sources": chip.sources}]}


def _profiled(chip: "Chip", traces: list[Path], profiles: list[Path], l2: str) -> list["Profiled"]:
    from davsim._cli.calibration import load_profiled
    from davsim.sim.timing import check_options

    check_options(l2=l2)
    if len(profiles) == 1 and traces:
        profiles = profiles * len(traces)
    if len(profiles) != len(traces):
        raise ArgumentError("give a --profile for each --trace, or one --profile that holds them all")
    return [load_profiled(trace, profile, chip, l2) for trace, profile in zip(traces, profiles, strict=True)]


def _refit(chip: "Chip", kernels: list["Profiled"], figures: Path | None, target: Path) -> dict[str, Any]:
    from davsim._cli.calibration import fit_profiled
    from davsim.isa.davinci.calibration.figures import read_points
    from davsim.isa.davinci.calibration.scoring import fit_points
    from davsim.isa.davinci.common.chip import chip_text
    from davsim.isa.davinci.common.parameters import Parameter

    if kernels:
        values, source = fit_profiled(chip, kernels), "profiles of " + ", ".join(kernel.name for kernel in kernels)
    else:
        values, source = fit_points(chip, read_points(figures, chip)), str(figures or "davsim's calibration figures")
    changes = {
        name: Parameter(float(f"{value:.4g}"), "measured" if old.status == "measured" else "derived", "refit")
        for name, value in values.items()
        if abs(value - (old := chip.timing[name]).value) > _LEAST_CHANGE * old.value
    }
    refitted = replace(chip, name=target.stem, calibration="measured" if kernels else chip.calibration)
    write_atomically(target, chip_text(refitted, changes, {"refit": source}))
    output.say(f"wrote {target}: {len(changes)} of the {len(values)} parameters that the measurements bear on changed")
    _say_table([(f"  {name}", f"{chip.timing[name].value:g}", "->", f"{new.value:g}") for name, new in changes.items()])
    return {name: {"old": chip.timing[name].value, "new": new.value} for name, new in changes.items()}


def _score_kernels(chip: "Chip", kernels: list["Profiled"]) -> list[dict[str, Any]]:
    found = [
        (kernel.name, column, measured, predicted)
        for kernel in kernels
        for (column, measured), predicted in zip(kernel.times_us.items(), kernel.predict(chip).tolist(), strict=True)
    ]
    lines = [
        (name, column, f"{real:,.2f}", f"{ours:,.2f}", f"{ours / real - 1:+.1%}") for name, column, real, ours in found
    ]
    _say_table([("trace", "quantity", "measured", "predicted", "error"), *lines])
    return [dict(zip(("trace", "quantity", "measured_us", "predicted_us"), item, strict=True)) for item in found]


def _score_figures(chip: "Chip", figures: Path | None) -> list[dict[str, Any]]:
    from davsim.isa.davinci.calibration.figures import read_points
    from davsim.isa.davinci.calibration.scoring import score

    scores = score(chip, read_points(figures, chip))
    lines: list[tuple[object, ...]] = [("kind", "points", "scored", "median error", "9 in 10 within")]
    for kind in scores:
        errors = (kind.median_error, kind.error_of_nine_in_ten)
        lines.append((kind.kind, kind.points, kind.scored, *("-" if e is None else f"{e:.1%}" for e in errors)))
    _say_table(lines)
    output.say("Each point is predicted by a fit that left it out. Points that take a whole kernel are not scored.")
    return [asdict(kind) for kind in scores]
