"""The files that cases depend on: what a cluster must be sent, and what must be unchanged for a sweep to resume.

Headers are found by reading the text, without regard to `#if`, so the list serves every choice of macros.
"""

import ast
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import davsim
from davsim._cases.model import Case, names_chip_file
from davsim._cases.naming import metadata_files
from davsim.base.documents import checked_file, read_toml
from davsim.base.errors import Error, FileError
from davsim.base.files import files_below, read_text
from davsim.base.fingerprint import digest

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?:include|define|embed|if|elif).*", re.MULTILINE)
_QUOTED = re.compile(r'"([^"\n]+)"|<([^<>\n]+)>')


def dependencies(cases: Iterable[Case], extra: Iterable[Path] = ()) -> list[str]:
    """Absolute paths, as the cases spell them. `extra` adds files, or folders with all that is in them."""
    named: set[str] = set()
    builds: dict[tuple[str, tuple[str, ...]], set[str]] = {}
    chips, goldens = set(), set()

    for case in cases:
        named.update(case.paths())
        place = (case.op or case.kernel, tuple(case.include_dirs))
        builds.setdefault(place, set()).update(map(str, case.defines.values()))
        if case.chip and names_chip_file(case.chip):
            chips.add(case.chip)
        if case.golden:
            goldens.add((case.golden, case.op or case.kernel))
    found = set(map(Path, named))
    for (kernel, folders), macros in builds.items():
        search = _project_files if os.path.isdir(kernel) else _headers  # noqa: PTH112
        found |= search(Path(kernel), list(map(Path, folders)), _quoted(" ".join(macros)))
    for chip in chips:
        found |= set(_bases(Path(chip)))
    for golden, kernel in goldens:
        found |= _imports(Path(golden)) if golden.lower().endswith(".py") else set(metadata_files(kernel, golden))
    for path in extra:
        found |= set(files_below(path, lambda _: True)) if path.is_dir() else {checked_file(path)}
    return sorted({os.path.abspath(path) for path in found if _is_file(path)})  # noqa: PTH100


def content_digest(paths: Iterable[str]) -> str:
    return digest([(path, _file_digest(path)) for path in paths])


@cache
def installation_digest() -> str:
    """Differs between two davsims that could give different results, whatever their version numbers say."""
    root = Path(davsim.__file__).parent
    paths = [Path(parent, name) for parent, _, names in os.walk(root, followlinks=True) for name in names]
    kept = sorted(path for path in paths if path.suffix in (".py", ".toml", ".h", ".hpp", ".c", ".cpp"))
    return digest([(str(path.relative_to(root)), _file_digest(path)) for path in kept])


def _file_digest(path: str | Path) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long.)


def _quoted(text: str) -> set[str]:
    return {first or second for first, second in _QUOTED.findall(text)}


def _project_files(folder: Path, folders: list[Path], macro_names: set[str]) -> set[Path]:
    """An operator's own files, and what they use of the library around it."""
    from davsim.hosts.operators.autofuse.folder import Folder, is_autofuse_folder
    from davsim.hosts.projects.project import Project, companion

    found = set[Path]()
    if is_autofuse_folder(folder):
        with suppress(Error):  # The run itself reports a bad folder.
            generated = Folder.read(folder)
            for source in (generated.kernel, *generated.solver_files):
                found |= _headers(source, folders, macro_names)
        return found
    project = Project(folder)
    with suppress(Error):  # The run itself reports a bad project.
        waiting = {*project.kernel_sources, *project.host_sources, *project.host_headers, *project.borrowed_sources}
        while waiting:
            source = waiting.pop()
            fresh = _headers(source, [*folders, *project.include_dirs], macro_names, project.find_header) - found
            found |= fresh
            waiting |= set(filter(None, map(companion, fresh))) - found
    return found | set(project.build_files())


def _headers(
    kernel: Path, folders: list[Path], macro_names: set[str], find: Callable[[str], Path | None] = lambda _: None
) -> set[Path]:
    """`find` is asked about a header that is in none of the folders."""
    found, seen, waiting = {kernel}, set(), [kernel]
    while waiting:
        file = waiting.pop()
        if not _is_file(file) or file.resolve() in seen:
            continue
        seen.add(file.resolve())
        names = _quoted("\n".join(_DIRECTIVE.findall(read_text(file).replace("\\\n", "")))) | macro_names
        for name in names:
            headers = set(filter(_is_file, (folder / name for folder in (file.parent, kernel.parent, *folders))))
            headers = headers or set(filter(None, [find(name)]))
            found |= headers
            waiting += headers
    return found


def _bases(chip: Path) -> Iterator[Path]:
    seen = set()
    with suppress(Error):  # The run itself reports a bad file.
        while _is_file(chip) and chip.resolve() not in seen:
            seen.add(chip.resolve())
            yield chip
            chip = chip.parent / str(read_toml(chip).get("base", ""))


def _imports(golden: Path) -> set[Path]:
    """The modules beside a golden that it imports, and the files that its strings name."""
    folder = golden.parent
    found = set()
    waiting = [golden]
    strings = set[str]()
    while waiting:
        file = waiting.pop()
        if file in found or not _is_file(file):
            continue
        found.add(file)
        with suppress(SyntaxError, ValueError, RecursionError):
            for node in ast.walk(ast.parse(read_text(file))):
                modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
                if isinstance(node, ast.ImportFrom) and node.module:
                    modules.append(node.module)
                for top in (module.partition(".")[0] for module in modules):
                    waiting += [folder / f"{top}.py", *(folder / top).rglob("*.py")]
                if isinstance(node, ast.Constant) and isinstance(node.value, str) and not node.value.startswith("/"):
                    strings.add(node.value)
    return found | _named_files(folder, strings)


def _named_files(folder: Path, strings: set[str]) -> set[Path]:
    """Those beside the golden, and in the folders that it names, as in `HERE / "data" / "weights.h5"`."""
    folders = filter(os.path.isdir, (folder / text for text in {"", *strings}))
    return {parent / text for parent in folders for text in strings if not text.endswith(".py")}
