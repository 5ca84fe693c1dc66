"""Rewrites preprocessed code that the vendor's older clang accepts, where our clang's errors show that it does not."""

import os
import re
from collections.abc import Iterator

from davsim.frontend.source import syntax, tokens

_AMBIGUITY = re.compile(r"error: ambiguous partial specializations .*\n?((?:.*: note: .*\n?)*)")
_CANDIDATE = re.compile(r"^(.*):(\d+):(\d+): note: partial specialization matches", re.MULTILINE)
_PARAMETER = re.compile(r"(?<=[<,])\s*(?P<kind>[\w:]+(?: +\w+)*?)(?:\s*\.\.\.\s*|\s+)(?P<name>\w+)\s*(?=[,>])")


def with_members_deferred(text: str, errors: str) -> str:
    """It looks for `this->member` only where a template is instantiated, and ours at once."""
    for member in set(re.findall(r"error: no member named '(\w+)' in '[\w:]+<", errors)):
        text = re.sub(rf"\bthis(?=\s*->\s*{member}\b)", "::davsim::deferred(this)", text)
    return text


def with_specialisations_ordered(text: str, errors: str) -> str:
    """Ours cannot order partial specialisations that pass a `size_t n` where a template takes a `T`. It can once each
    of them says `auto n`, which leaves a true ambiguity as it is."""
    edits = set()
    for candidates in {tuple(_CANDIDATE.findall(notes)) for notes in _AMBIGUITY.findall(errors)}:
        lists = [list(_value_parameters(text, *candidate)) for candidate in candidates]
        kinds = [{parameter["kind"] for parameter in parameters} for parameters in lists]
        for parameter in (parameter for parameters in lists for parameter in parameters):
            if all(parameter["kind"] in others for others in kinds):
                edits.add((*parameter.span("kind"), "auto"))
    return tokens.edited(text, sorted(edits))


def _value_parameters(text: str, file: str, number: str, column: str) -> Iterator[re.Match[str]]:
    """Those of a fixed type, in the head of the template whose name is at this place."""
    for _, name in syntax.places(text, os.path.normpath(file), int(number), int(column)):
        start = max(text.rfind(sign, 0, name) for sign in ";{}") + 1
        parameters = list(_PARAMETER.finditer(text, start, name))
        not_fixed = {"class", "typename", "auto", *(parameter["name"] for parameter in parameters)}
        yield from (parameter for parameter in parameters if not_fixed.isdisjoint(parameter["kind"].split()))
