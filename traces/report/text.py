"""A report for the terminal, and as Markdown for a pull request."""

import re
import textwrap
from dataclasses import dataclass, field

from davsim.traces.report import diff, tables
from davsim.traces.report.model import Report
from davsim.traces.report.tables import Table, Verbatim

_WIDTH = 120
_MARKUP = re.compile(r"[\\`*\[\]|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")


@dataclass(frozen=True)
class Document:
    title: str
    headline: list[str]
    tables: list[Table]
    blocks: dict[str, str] = field(default_factory=dict)
    """Text that is already laid out, by title."""


def describe(report: Report) -> Document:
    hazards = {"Hazards": "\n\n".join(map(str, report.findings))} if report.findings else {}
    return Document(report.kernel, tables.headline(report), tables.tables(report), hazards | report.verdicts)


def describe_change(before: Report, after: Report) -> Document:
    return Document(f"{before.kernel} -> {after.kernel}", diff.headline(before, after), diff.tables(before, after))


def as_text(document: Document) -> str:
    parts = [f"{document.title}: " + "\n".join(document.headline)]
    parts += [_text_table(table) for table in document.tables]
    parts += [f"{title}\n{textwrap.indent(text, '  ')}" for title, text in document.blocks.items()]
    return "\n\n".join(parts)


def _text_table(table: Table) -> str:
    rows = [table.header, *map(list, table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"{table.title}: {table.caption}".removesuffix(": ")]
    for row in rows:
        *cells, last = (c.rjust(widths[i]) if table.is_number(i) else c.ljust(widths[i]) for i, c in enumerate(row))
        lead = "  ".join(["", *cells, ""])
        wrapped = textwrap.wrap(last, max(_WIDTH - len(lead), 60)) if table.wide else [last]
        lines.append((lead + ("\n" + " " * len(lead)).join(wrapped)).rstrip())
    return "\n".join(lines)


def as_markdown(document: Document) -> str:
    parts = [f"## {_escaped(document.title)}", *map(_escaped, document.headline)]
    for table in document.tables:
        rule = ["--:" if table.is_number(column) else "---" for column in range(len(table.header))]
        rows = [table.header, rule, *([_cell(cell) for cell in row] for row in table.rows)]
        parts += [f"### {table.title}", _escaped(table.caption), "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    for title, text in document.blocks.items():
        fence = _fence(text, 3)
        parts += [f"### {_escaped(title)}", f"{fence}text\n{text}\n{fence}"]
    return "\n\n".join(filter(None, parts)) + "\n"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _cell(text: str) -> str:
    # Renderers disagree on a bar in a code span, and a span that ends early would let what follows it be markup.
    if isinstance(text, Verbatim) and text and not re.search(r"[|`<\s]", text.replace(" ", "")):
        return f"`{text}`"
    return _escaped(text)
