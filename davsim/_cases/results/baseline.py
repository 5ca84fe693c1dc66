"""Compares each case's cycles with those in a baseline file, and fails a case that has slowed down."""

import math
import os
from dataclasses import replace
from pathlib import Path

from davsim._cases.model import Case
from davsim._cases.results.outcome import Outcome
from davsim.base.documents import check_version, json_text, read_json
from davsim.base.errors import ArgumentError, FileError
from davsim.base.files import PathLike, updating, write_atomically

VERSION = 1
DEFAULT_PERCENT = 2.0


class Baseline:
    def __init__(self, path: PathLike, percent: str | None, update: bool, update_flag: str) -> None:
        """`percent` is the rise that is allowed, as typed. `update_flag` is how the user asks for an update."""
        self._path = Path(os.path.realpath(path))
        self._shown = os.fspath(path)
        self._percent = DEFAULT_PERCENT if percent is None else _parse_percent(percent)
        self._update, self._update_flag = update, update_flag
        if not (update or self._path.exists()):
            raise FileError(f"{path}: no such baseline; create it with {update_flag}")
        self._cycles = self._read()
        self._unsaved: list[tuple[str, str, int]] = []

    def judge(self, case: Case, outcome: Outcome) -> Outcome:
        """Fails a passing case that has slowed down. When updating, takes its cycles instead."""
        if not outcome.ok:
            return outcome
        if outcome.cycles is None:
            return replace(outcome, status="error", reason="timing is off, so there are no cycles for the baseline")
        point = {name: value for name, value in case.point.items() if name != "chip"}
        name = replace(case, origin=os.path.realpath(case.origin), point=point).name(self._path.parent)
        before = self._cycles.get(outcome.chip, {}).get(name)
        if self._update:
            self._unsaved.append((outcome.chip, name, outcome.cycles))
            if before == outcome.cycles:
                return outcome
            return outcome.noting("added to the baseline" if before is None else f"baseline was {before:,} cycles")
        if before is None:
            reason = f"{self._shown} has no cycles for {name} on {outcome.chip}; add them with {self._update_flag}"
            return replace(outcome, status="error", reason=reason)
        change = f"{100 * (outcome.cycles - before) / max(before, 1):+.1f}% against the baseline's {before:,} cycles"
        if (outcome.cycles - before) * 100 > before * self._percent:
            reason = f"regression: {change}, with {self._percent:g}% allowed; accept it with {self._update_flag}"
            return replace(outcome, status="failed", reason=reason)
        return outcome.noting("cycles equal the baseline" if before == outcome.cycles else change)

    def save(self) -> None:
        """Keeps the entries of cases that did not run, including those that another process has just written."""
        if not self._unsaved:
            return
        with updating(self._path):
            cycles = self._read()
            for chip, name, count in self._unsaved:
                cycles.setdefault(chip, {})[name] = count
            write_atomically(self._path, json_text({"cycles": cycles, "version": VERSION}, sort_keys=True))
        self._unsaved.clear()

    def _read(self) -> dict[str, dict[str, int]]:
        if not self._path.exists():
            return {}
        from davsim.base.schemas import WholeNumber, typed

        document = read_json(self._path)
        if isinstance(document, dict):
            check_version(document.get("version", VERSION), VERSION, self._shown, "baseline")
        if not isinstance(document, dict) or "cycles" not in document:
            raise FileError(f'{self._shown}: not a baseline, which has the form {{"cycles": {{CHIP: {{CASE: N}}}}}}')
        try:
            cycles: dict[str, dict[str, int]] = typed(dict[str, dict[str, WholeNumber]], document["cycles"])
        except ArgumentError as error:
            raise FileError(f"{self._shown}: cycles: {error}") from None
        return cycles


def open_baseline(path: PathLike | None, percent: str | None, update: bool, prefix: str) -> Baseline | None:
    """The gate that three flags ask for, if any. Their names start with `prefix`."""
    if path is not None:
        return Baseline(path, percent, update, f"{prefix}update-baseline")
    if update or percent is not None:
        raise ArgumentError(f"{prefix}{'update-baseline' if update else 'max-regression'} needs {prefix}baseline FILE")
    return None


def _parse_percent(text: str) -> float:
    try:
        percent = float(text.strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent < math.inf:
        raise ArgumentError(f"the allowed regression is a percentage such as 2 or 0.5%, not {text!r}")
    return percent
