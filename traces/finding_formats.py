"""Findings for other programs: plain JSON values, and SARIF 2.1.0 for code-scanning tools."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from davsim.base.files import PathLike, write_atomically
from davsim.traces.findings import KINDS, Finding

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def to_json(finding: Finding) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "message": finding.message,
        "locations": [
            {"file": place.file, "line": place.line, "note": place.note, "text": place.text.strip()}
            for place in finding.locations
        ],
        "fix": finding.fix,
        "count": finding.count,
        "notes": list(finding.notes),
    }


def write_sarif(
    path: PathLike, findings: Iterable[Mapping[str, Any]], accepted: Iterable[Mapping[str, Any]] = ()
) -> None:
    """Both come from `to_json`. Files under the working folder get relative paths, as code hosts need."""
    rules = [{"id": kind, "shortDescription": {"text": meaning}} for kind, meaning in KINDS.items()]
    suppressions = [{"kind": "external", "status": "accepted"}]
    suppressed = [_result(finding) | {"suppressions": suppressions} for finding in accepted]
    run = {
        "tool": {"driver": {"name": "davsim", "rules": rules}},
        "results": [*map(_result, findings), *suppressed],
        "properties": {"accepted": len(suppressed)},
    }
    log = {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}
    write_atomically(path, json.dumps(log, indent=2) + "\n")


def _result(finding: Mapping[str, Any]) -> dict[str, Any]:
    lines = [finding["message"], *finding["notes"]]
    if finding["fix"]:
        lines.append(f"fix: {finding['fix']}")
    places = [_location(place) for place in finding["locations"]]
    # The last instruction named is where the fault shows, and where a fix goes. SARIF takes one place per result.
    own = [i for i, place in enumerate(finding["locations"]) if place["note"] != "called from here"]
    return {
        "ruleId": finding["kind"],
        "level": finding["severity"],
        "message": {"text": "\n".join(lines)},
        "locations": [places[i] for i in own[-1:]],
        "relatedLocations": [{"id": i, **place} for i, place in enumerate(places) if i not in own[-1:]],
        "occurrenceCount": max(finding["count"], 1),
    }


def _location(place: Mapping[str, Any]) -> dict[str, Any]:
    path = Path(place["file"]).absolute()
    inside = path.is_relative_to(Path.cwd())
    uri = quote(path.relative_to(Path.cwd()).as_posix(), errors="surrogateescape") if inside else path.as_uri()
    physical: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if place["line"] > 0:
        physical["region"] = {"startLine": place["line"], "snippet": {"text": place["text"]}}
    return {"physicalLocation": physical} | ({"message": {"text": place["note"]}} if place["note"] else {})
