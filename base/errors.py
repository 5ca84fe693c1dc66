"""The exceptions that stop a run. A fault in the kernel is a finding, not one of these."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """davsim could not do what was asked. The message gives the cause and, where there is one, the way out."""


class ArgumentError(Error):
    """An argument or option does not fit."""


class CompileError(Error):
    """The source does not compile."""


class FileError(Error):
    """A file cannot be read or written, or does not hold what it should."""


class NotModelledError(Error):
    """The kernel uses an intrinsic, mode or API that davsim does not model."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a misspelt `word`: the nearest choice, or all of them."""
    by_folded = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_folded, n=1)
    if close:
        return f"did you mean {by_folded[close[0]]!r}?"
    return "choose from " + ", ".join(by_folded.values())
