"""Running `davsim exec` from a test."""

import json
from types import SimpleNamespace

from davsim._cli import main


def execute(capfd, folder, *arguments):
    """The exit status, all that was printed, and what `--json` wrote."""
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    status = main(["exec", "--json", str(report), *map(str, arguments)])
    facts = json.loads(report.read_text()) if report.exists() else {}
    return SimpleNamespace(**facts | {"status": status, "text": "".join(capfd.readouterr())})
