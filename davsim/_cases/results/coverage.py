"""Which lines of the kernel ran in at least one of several cases."""

from collections.abc import Iterable
from pathlib import Path

from davsim._cases.model import shown
from davsim._cases.results.junit import element, write_xml
from davsim._cases.results.outcome import Outcome
from davsim.base.errors import FileError
from davsim.base.files import PathLike, read_text, write_atomically

_MOST_LISTED = 40


class Coverage:
    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        hits: dict[str, dict[int, int]] = {}
        for outcome in outcomes:
            for lines_by_file, count in ((outcome.reached, 1), (outcome.missed, 0)):
                for file, lines in lines_by_file.items():
                    counts = hits.setdefault(file, {})
                    counts.update({line: counts.get(line, 0) + count for line in lines})
        self.hits = {shown(file): dict(sorted(hits[file].items())) for file in sorted(hits) if hits[file]}
        """For each line that has code, the number of cases that reached it."""

    def __str__(self) -> str:
        text = []
        for file, counts in self.hits.items():
            missed = [line for line, count in counts.items() if not count]
            tail = "; never reached:" if missed else ""
            text.append(f"coverage: {len(counts) - len(missed)} of {len(counts)} lines of {file}{tail}")
            source = _source_lines(file)
            text += [f"  {Path(file).name}:{at}   {source.get(at, '').strip()}"[:120] for at in missed[:_MOST_LISTED]]
            if len(missed) > _MOST_LISTED:
                text.append(f"  and {len(missed) - _MOST_LISTED} more; --coverage FILE lists them all")
        return "\n".join(text)

    def to_json(self) -> dict[str, dict[str, list[int]]]:
        return {
            file: {"reached": [at for at in counts if counts[at]], "missed": [at for at in counts if not counts[at]]}
            for file, counts in self.hits.items()
        }

    def write(self, path: PathLike) -> None:
        """Cobertura for a name that ends in `.xml`, and LCOV for any other."""
        if Path(path).suffix.lower() == ".xml":
            self._write_cobertura(path)
            return
        text = []
        for file, counts in self.hits.items():
            text += [f"SF:{file}", *(f"DA:{line},{count}" for line, count in counts.items())]
            text += [f"LF:{len(counts)}", f"LH:{sum(map(bool, counts.values()))}", "end_of_record"]
        write_atomically(path, "".join(f"{line}\n" for line in text))

    def _write_cobertura(self, path: PathLike) -> None:
        def rates(counts: Iterable[int]) -> dict[str, object]:
            reached = list(map(bool, counts))
            return {"line-rate": f"{sum(reached) / max(len(reached), 1):.4f}", "branch-rate": 0, "complexity": 0}

        every = [count for counts in self.hits.values() for count in counts.values()]
        totals = {"lines-valid": len(every), "lines-covered": sum(map(bool, every)), "version": 1, "timestamp": 0}
        root = element(None, "coverage", **rates(every), **totals, **{"branches-valid": 0, "branches-covered": 0})
        element(element(root, "sources"), "source").text = str(Path.cwd())
        classes = element(element(element(root, "packages"), "package", name="kernels", **rates(every)), "classes")
        for file, counts in self.hits.items():
            entry = element(classes, "class", name=Path(file).name, filename=file, **rates(counts.values()))
            element(entry, "methods")
            lines = element(entry, "lines")
            for line, count in counts.items():
                element(lines, "line", number=line, hits=count)
        write_xml(path, root)


def _source_lines(file: str) -> dict[int, str]:
    try:
        return dict(enumerate(read_text(file).split("\n"), 1))
    except FileError:
        return {}
