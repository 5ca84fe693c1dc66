"""Running `davsim exec` from a test."""

import json
import re
from types import SimpleNamespace

from davsim._cli import main


def execute(capfd, folder, *arguments):
    """The exit status, all that was printed, and what `--json` wrote."""
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    status = main(["exec", "--json", str(report), *map(str, arguments)])
    facts = json.loads(report.read_text()) if report.exists() else {}
    return SimpleNamespace(**facts | {"status": status, "text": "".join(capfd.readouterr())})


def marks(finding):
    """The comments such as `// fetch: copy` that end the lines of a finding."""
    return {mark for place in finding["locations"] for mark in re.findall(r"// (\w+: \w+)$", place["text"])}


def printed_rows(done, name):
    """The numbers of each line that starts with the name."""
    return [list(map(float, line.split())) for line in re.findall(rf"^{name} ([-\d. e+]*)$", done.text, re.MULTILINE)]
