"""Ascend C's calls, as users write them."""

import re

from davsim.isa.model.sites import Site

THROUGH_TENSOR = "through_tensor"
"""The trait of a site whose instruction the API itself issues, and not code of the user's that the API calls."""

_BRACKET = re.compile(r"[][(){},]")


def api_name(site: Site) -> str:
    """The function of ours that the user's line called."""
    return site.call or "the kernel"


def call_arguments(text: str, function: str) -> list[str]:
    """Those of the first call of the function in the text, or none."""
    call = re.search(rf"\b{re.escape(function)}\s*(?:<[^();]*>)?\s*\(", text)
    arguments, depth, start = [], 0, call.end() if call else len(text)
    for mark in _BRACKET.finditer(text, start):
        depth += (mark[0] in "[({") - (mark[0] in "])}")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            arguments.append(" ".join(text[start : mark.start()].split()))
            start = mark.end()
        if depth < 0:
            return arguments
    return []
