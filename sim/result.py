"""What a run gives back."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from davsim.base.files import PathLike
from davsim.traces.findings import Finding
from davsim.traces.high_level import implementation_notes
from davsim.traces.recording import Recording

if TYPE_CHECKING:
    from davsim.sim.accepted.entries import Entry
    from davsim.sim.cores.kept import KeptLaunch
    from davsim.sim.precision.public import Precision


@dataclass(frozen=True, eq=False)
class Recipe:
    """How a run was asked for, so that a failure can leave a case file which repeats it."""

    settings: dict[str, Any]
    """As the keys of a case file."""
    values: dict[str, Any]
    """By parameter."""
    is_case: bool = False
    """Whether the settings already give every argument."""
    comparisons: list[tuple[Any, Any]] = field(default_factory=list)
    """Each output that a test has compared, with what it expected."""


class Trace:
    """Every instruction of a run: its core, pipe, cycles, operands and source line."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def __len__(self) -> int:
        return len(self._recording.rows)

    def save(self, path: PathLike) -> None:
        """Writes an HDF5 file that stands alone, for `davsim check` and `davsim report`."""
        from davsim.traces.stored import hdf5

        hdf5.save(self._recording, path)

    def report(self) -> str:
        """Where the time goes and what to change, as `davsim report` prints it."""
        from davsim.sim.advice import analyse, timed
        from davsim.traces.report import text

        return text.as_text(text.describe(analyse(timed(self._recording))))

    def save_html(self, path: PathLike) -> None:
        """Writes the report, with a timeline and the annotated source, as one page that works offline."""
        from davsim.sim.advice import analyse, timed
        from davsim.traces.report import html

        recording = timed(self._recording)
        html.save(analyse(recording), recording, path)

    def save_perfetto(self, path: PathLike) -> None:
        """Writes the timeline for ui.perfetto.dev, compressed if the name ends in `.gz`."""
        from davsim.sim.advice import timed
        from davsim.traces import perfetto

        perfetto.save(timed(self._recording), path)


@dataclass(frozen=True, eq=False)
class Result:
    """One launch. The kernel's outputs are in the arrays that it was given."""

    findings: list[Finding]
    """Errors first."""
    trace: Trace
    precision: "Precision | None" = None
    """Only for a run with `precision=True`."""
    counters: dict[str, int] = field(default_factory=dict)
    """For a VTA stream: bytes moved and steps computed, under the names that VTA's own simulator uses."""
    accepted: list[Finding] = field(default_factory=list)
    """The findings that the file of accepted findings covers. They are not among `findings`."""
    _analysis: "Precision | None" = field(default=None, repr=False)
    """As `precision`, and also where the arrays were kept without being asked for."""
    _kept: "tuple[KeptLaunch, ...]" = field(default=(), repr=False)
    """Its launch, or the tasks of its graph. Empty if memory was not kept."""
    _added_entries: "list[Entry]" = field(default_factory=list, repr=False)
    _recipe: Recipe | None = field(default=None, repr=False)
    _coverage: dict[str, dict[int, bool]] = field(default_factory=dict, repr=False)

    @property
    def ok(self) -> bool:
        """No finding is an error."""
        return not any(finding.severity == "error" for finding in self.findings)

    @property
    def cycles(self) -> int | None:
        """The estimate, or None if the run was not timed."""
        timing = self.trace._recording.timing
        return timing.cycles if timing else None

    @property
    def time_us(self) -> float | None:
        return None if self.cycles is None else self.cycles / self.trace._recording.machine.clock_mhz

    @property
    def notes(self) -> list[str]:
        """What the run ignored and why that is safe, and whose implementation its cycles are."""
        recording = self.trace._recording
        return [*recording.notes, *(implementation_notes(recording) if recording.timing else ())]

    def with_findings(
        self, new: Iterable[Finding], accepted: Iterable[Finding] = (), added: "Iterable[Entry]" = ()
    ) -> Self:
        """A copy that has these too. `added` are the entries that they put in the file of accepted findings."""
        return replace(
            self,
            findings=sorted([*self.findings, *new], key=lambda finding: finding.severity != "error"),
            accepted=[*self.accepted, *accepted],
            _added_entries=[*self._added_entries, *added],
        )

    def __str__(self) -> str:
        time = "" if self.cycles is None else f", {self.cycles:,} cycles ({self.time_us:.2f} us)"
        notes = [f"note: {note}" for note in self.notes]
        verdict = f"{'ok' if self.ok else 'failed'}: {len(self.trace):,} instructions{time}"
        verdict += f"; {len(self.accepted):,} accepted" if self.accepted else ""
        return "\n".join([*map(str, self.findings), *notes, verdict])
