"""Outcomes as JUnit XML, which CI services show as test results."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from davsim._cases.model import Case
from davsim._cases.results.outcome import Outcome, count_accepted
from davsim.base.files import PathLike, write_atomically

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TAGS = {"failed": "failure", "error": "error"}


def write_junit(path: PathLike, results: Sequence[tuple[Case, Outcome]]) -> None:
    statuses = [outcome.status for _, outcome in results]
    totals = {
        "name": "davsim",
        "tests": len(results),
        "failures": statuses.count("failed"),
        "errors": statuses.count("error"),
        "time": f"{sum(outcome.seconds for _, outcome in results):.3f}",
    }
    root = element(None, "testsuites", **totals)
    suite = element(root, "testsuite", **totals, skipped=0)
    # The schema allows properties in a suite, and not in a case.
    properties = element(suite, "properties")
    element(properties, "property", name="accepted", value=count_accepted(outcome for _, outcome in results))
    for case, outcome in results:
        for name, value in properties_of(case.name(), outcome):
            element(properties, "property", name=name, value=value)
        test = element(suite, "testcase", classname="davsim", name=case.name(), time=f"{outcome.seconds:.3f}")
        if outcome.ok:
            element(test, "system-out").text = str(outcome)
        else:
            element(test, _TAGS[outcome.status], message=outcome.reason).text = str(outcome)
    write_xml(path, root)


def properties_of(test: str, outcome: Outcome) -> list[tuple[str, object]]:
    facts: dict[str, object] = {} if outcome.cycles is None else {"chip": outcome.chip, "cycles": outcome.cycles}
    if outcome.accepted:
        facts["accepted"] = len(outcome.accepted)
    return [(f"{test}:{name}", value) for name, value in facts.items()]


def element(parent: ElementTree.Element | None, tag: str, **attributes: object) -> ElementTree.Element:
    child = ElementTree.Element(tag, {name: str(value) for name, value in attributes.items()})
    if parent is not None:
        parent.append(child)
    return child


def write_xml(path: PathLike, root: ElementTree.Element) -> None:
    ElementTree.indent(root)
    text = _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    write_atomically(path, f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n')
