"""Reads what PyPTO writes to the output folder of a function: its leaves, their lines, and the edges of its tasks."""

import json
import linecache
import re
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from davsim.base.errors import Error
from davsim.base.files import decode_text, read_bytes, read_text
from davsim.base.fingerprint import digest
from davsim.frontend.clang.cache import built
from davsim.hosts.pypto.tools import COMMAND_SUFFIX
from davsim.hosts.python.lines import is_users
from davsim.hosts.tasks.leaves import Leaf
from davsim.traces.findings import Location

VECTOR, CUBE, HUB = 0, 1, 4
"""Kinds of task. A hub only passes dependencies on."""
_TASK_BITS = 20


class Node(NamedTuple):
    number: int
    """Within its batch."""
    leaf_hash: int
    kind: int
    followers: tuple[int, ...]

    @property
    def place(self) -> tuple[int, int]:
        """Its stitched function, and its place in that."""
        return divmod(self.number, 1 << _TASK_BITS)


class Topology:
    """`dyn_topo.txt`, from its present end on. PyPTO adds a batch's lines before it starts any of its tasks."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "dyn_topo.txt"
        self._offset = self._path.stat().st_size if self._path.exists() else 0
        self.batches: defaultdict[int, list[Node]] = defaultdict(list)

    def catch_up(self) -> None:
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            file.seek(self._offset)
            whole_lines = file.read().rpartition(b"\n")[0]
        self._offset += len(whole_lines)
        for line in re.findall(rb"(?m)^\d.*", whole_lines):
            batch, number, _, _, _, _, leaf_hash, kind, _, *followers = map(int, filter(None, line.split(b",")))
            self.batches[batch].append(Node(number, leaf_hash, kind, tuple(followers)))


def find_leaves(folder: Path) -> dict[int, Path]:
    """By their hashes."""
    found: dict[int, Path] = {}
    for path in sorted(folder.glob("kernel_aicore/*.cpp")):
        if named := re.search(r"funcHash: *(\d+)", read_text(path)):
            found.setdefault(int(named[1]), path)
    return found


def python_lines(folder: Path) -> dict[int, tuple[Location, ...]]:
    """For each leaf's hash, the first and the last of the user's lines that its operations come from."""
    found = {}
    for function in json.loads(read_text(folder / "program.json"))["functions"]:
        places = [(item["file"], item["line"]) for item in function["operations"] if "file" in item]
        places = [place for place in places if is_users(place[0])]
        if not places:
            continue
        notes = {places[0]: "the task starts here", places[-1]: "the task ends here"}
        if len(notes) == 1:
            notes[places[0]] = "the task comes from here"
        found[int(function["hash"])] = tuple(
            Location(file, line, note, linecache.getline(file, line).rstrip()) for (file, line), note in notes.items()
        )
    return found


def meaning_of(text: str) -> str:
    """A leaf's C++, or its header's, without the names that PyPTO numbers anew at each call of a function.

    Those of types and tensors, which it also declares in no fixed order, are replaced by what they stand for.
    """
    meanings: dict[str, str] = {}
    kept = []
    for written in re.sub(r"/\* Function info .*|(?<=\[aicore\] void )\w+", "", text).splitlines():
        line = re.sub(r"\w+", lambda word: meanings.get(word[0], word[0]), written)
        if alias := re.fullmatch(r"using (\w+) = (.*);", line):
            meanings[alias[1]] = alias[2]
        elif tensor := re.fullmatch(r"(TileTensor<.*>) (\w+)(\(.*\));", line):
            meanings[tensor[2]] = tensor[1] + tensor[3]
        else:
            kept.append(line)
    return "\n".join(kept)


def leaf_at(path: Path, known: dict[Hashable, Leaf]) -> Leaf:
    """Each call has a new output folder, so the leaf is built from a copy whose path depends only on its text.

    `known` has the leaves of earlier calls, and gains this one unless one of them means the same.
    """
    text, arguments = read_bytes(path), read_text(f"{path}{COMMAND_SUFFIX}").splitlines()
    entry = re.search(rb"\[aicore\] void (\w+)\(", text)
    if entry is None:
        raise Error(f"{path}: PyPTO wrote no leaf function here")
    name = Path(path.parent.name, path.name)
    files = {name: text}
    for header in re.findall(rb'#include "\.\./(.*)"', text):
        files[Path(header.decode())] = read_bytes(path.parent.parent / header.decode())

    def write(folder: Path) -> None:
        for relative, contents in files.items():
            (folder / relative).parent.mkdir(exist_ok=True)
            (folder / relative).write_bytes(contents)

    copy = built("leaves", digest(list(map(str, files)), list(files.values())), write) / name
    macros = (argument[2:].partition("=") for argument in arguments if argument.startswith("-D"))
    leaf = Leaf(
        copy,
        entry[1].decode(),
        "cube" if "-D__AIC__" in arguments else "vector",
        tuple(Path(argument[2:]).resolve() for argument in arguments if argument.startswith("-I")),
        tuple((name, value or "1") for name, _, value in macros),
    )
    meanings = tuple(meaning_of(decode_text(contents)) for contents in files.values())
    return known.setdefault((meanings, leaf.core, leaf.include_dirs, leaf.defines), leaf)
