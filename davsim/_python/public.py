"""`use_npu`."""

import atexit
import sys
from pathlib import Path
from typing import Any

from davsim._python.settings import read_settings
from davsim.base.files import PathLike
from davsim.hosts import npu
from davsim.hosts.cxx.process import Call
from davsim.hosts.python.session import Session
from davsim.isa.targets import DEFAULT_CHIP, load_machine
from davsim.sim.options import SPELLINGS, options_from, takes_options
from davsim.sim.result import Result
from davsim.traces.findings import Finding


class _Launches:
    """Keeps the results, and prints each finding once."""

    def __init__(self, session: Session, *, prints: bool) -> None:
        self._session, self._prints = session, prints
        self.results: list[Result] = []
        self._shown: set[object] = set()

    def launched(self, call: Call, result: Result) -> None:
        self.results.append(result)
        self._show(result.findings)

    def found(self, finding: Finding) -> None:
        new, accepted, _ = self._session.device.judge.sift([finding], None)
        for latest in self.results[-1:]:
            latest.findings[:] = latest.with_findings(new).findings
            latest.trace._recording.findings += new
            latest.accepted.extend(accepted)
        self._show(new)

    def noted(self, note: str) -> None:
        """The manual says what is not simulated."""

    def failed(self, error: Exception) -> None:
        """The program gets it as an exception."""

    def _show(self, findings: list[Finding]) -> None:
        for finding in findings:
            if self._prints and finding._identity not in self._shown:
                self._shown.add(finding._identity)
                print(finding, file=sys.stderr)


@takes_options()
def use_npu(chip: PathLike | None = None, **options: Any) -> list[Result]:
    """From now on torch's `npu` device, `torch_npu`, pyasc and libraries from `davsim build` run on davsim.

    Returns a list that gains the `Result` of each launch. A finding at the host's own lines, such as a race between
    streams, joins the latest. Findings are also printed to standard error. What is not given here comes from
    `[tool.davsim]` in the project's pyproject.toml, or from the command that started davsim. A second call changes the
    chip and the options, and starts a new list.

    >>> launches = davsim.use_npu("910B3")
    >>> z = torch.ops.ascend.add(x.npu(), y.npu())
    >>> launches[-1].ok
    True
    """
    session = npu.current_session()
    others = [item for item in session.listeners if not isinstance(item, _Launches)] if session else []
    given = {name: value for name, value in options.items() if value is not None}
    if session and others:
        machine = load_machine(chip) if chip else session.machine
        given = {name: getattr(session.options, name) for name in SPELLINGS} | given
    else:
        settings = read_settings(Path.cwd())
        machine, given = load_machine(chip or settings.chip or DEFAULT_CHIP), settings.run_keywords() | given
    chosen = options_from(given)
    if session:
        session.settle()
    started = npu.start(machine, chosen)
    if session is None:
        atexit.register(started.settle)
    launches = _Launches(started, prints=not others)
    started.listeners[:] = [*others, launches]
    return launches.results
