"""What the user wants to hear: findings suppressed by kind and line, and warnings promoted to errors."""

import dataclasses
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from davsim.base.errors import ArgumentError, suggest
from davsim.traces.findings import KINDS, STOPPING, Finding, Location

_SUPPRESSION = re.compile(r"(?P<kind>[^:]*)(?::(?P<file>.+?)(?::(?P<line>[^:/\\]*))?)?")


@dataclass(frozen=True)
class _Suppression:
    kind: str
    file: tuple[str, ...]
    """The last parts of the path; none for every file."""
    line: int | None

    def covers(self, finding: Finding) -> bool:
        return finding.kind == self.kind and (not self.file or any(map(self._names, finding.locations)))

    def _names(self, location: Location) -> bool:
        parts = PurePath(location.file).parts
        shared = min(len(parts), len(self.file))
        return shared > 0 and parts[-shared:] == self.file[-shared:] and self.line in (None, location.line)


class Policy:
    """Build it before a run, so that a mistake in `suppress` costs no time."""

    def __init__(self, suppress: str | Iterable[str] | None = (), warnings_as_errors: bool = False) -> None:
        texts = [suppress] if isinstance(suppress, str) or not isinstance(suppress or (), Iterable) else suppress
        given = list(texts or ())
        self._suppressions = [_parse(text) for text in given]
        self.texts = tuple(map(str, given))
        self._promote = warnings_as_errors

    def apply(self, findings: Iterable[Finding]) -> list[Finding]:
        return self.promoted(self.kept(findings))

    def kept(self, findings: Iterable[Finding]) -> list[Finding]:
        return [found for found in findings if not any(rule.covers(found) for rule in self._suppressions)]

    def dropped(self, findings: Iterable[Finding]) -> list[Finding]:
        return [found for found in findings if any(rule.covers(found) for rule in self._suppressions)]

    def promoted(self, findings: Iterable[Finding]) -> list[Finding]:
        return [dataclasses.replace(found, severity="error") if self._promote else found for found in findings]


def _parse(text: object) -> _Suppression:
    match = _SUPPRESSION.fullmatch(text.strip()) if isinstance(text, str) else None
    if match is None or (match["line"] is not None and not re.fullmatch(r"[1-9][0-9]*", match["line"])):
        raise ArgumentError(f"cannot suppress {text!r}: write KIND, KIND:FILE or KIND:FILE:LINE, as in race:add.cpp:16")
    kind, file = match["kind"], match["file"] or ""
    if kind not in KINDS:
        raise ArgumentError(f"cannot suppress {text!r}: {kind!r} is not a kind of finding; {suggest(kind, KINDS)}")
    if kind in STOPPING:
        raise ArgumentError(f"cannot suppress {text!r}: a {kind} stops the kernel, so there is no result to accept")
    if file.isdigit():
        raise ArgumentError(f"cannot suppress {text!r}: name the file before the line, as in {kind}:add.cpp:{file}")
    return _Suppression(kind, PurePath(file).parts, int(match["line"]) if match["line"] else None)
