"""The vendor simulator's instruction logs: for each core, one of starts and one of ends, neither in program order."""

import re
from collections import Counter, defaultdict, deque
from pathlib import Path
from typing import NamedTuple

from davsim.base.errors import FileError
from davsim.base.files import read_text
from davsim.isa.davinci.common.hardware import S
from davsim.isa.davinci.dump_decoding import CROSS_CORE, FLAGS_AND_BARRIERS, PIPES, is_scalar_access
from davsim.isa.davinci.profiler_names import SubCore

_STARTS, _ENDS = "instr_popped_log", "instr_log"
_FILE = re.compile(rf"core(\d+)\.(?:cubecore0|veccore([01]))\.({_STARTS}|{_ENDS})(?:\.(\d+))?\.dump(?:\.(\d+))?")
_LINE = re.compile(
    r"\s*(?:\[\w+\] *)?\[(?P<tick>\d{1,15})\] *\(PC: *(?P<pc>0x[0-9a-fA-F]{1,16})\)(?:@CORE\d+)?\s*"
    r"(?P<pipe>\w+)(?: IB)?(?: ISSUE)?\s*: \(Binary: *0x(?P<encoding>[0-9a-fA-F]+)[0-9a-fA-F ]*\) +"
    r"(?P<id>\(ID: *\d+\) *)?(?P<name>[\w.-]+)(?P<detail>.*)"
)
_NEED_OPERANDS = (*FLAGS_AND_BARRIERS, *CROSS_CORE)
_CLOSING_LINE = re.compile(r".*done\++\.\s*")

Slot = tuple[int, int]
"""An address and a pipe. An instruction that sets a register of two pipes is logged once for each."""


class Logged(NamedTuple):
    tick: int
    pc: int
    pipe: int
    name: str
    encoding: int
    detail: str
    file: str
    line: int

    @property
    def slot(self) -> Slot:
        return self.pc, self.pipe

    @property
    def place(self) -> str:
        return f"{Path(self.file).name}:{self.line}"


class Executed(NamedTuple):
    logged: Logged
    """Its end, whose registers are final, or else its start."""
    start: int
    end: int | None
    position: int | None
    """In the log of starts. None if only its end is logged, which then stands for its start too."""


class CoreLog(NamedTuple):
    executed: list[Executed]
    """In the order of their starts."""
    start_file: Path
    end_file: Path
    """The latest of each log's files."""
    damage: str | None
    """What shows that lines are missing."""


class _Lines(NamedTuple):
    whole: list[Logged]
    unended: list[tuple[Path, int, Logged | None]]
    """The last lines that have no line ending: the file, the number, and the instruction if it reads as one."""


def find_logs(path: Path) -> dict[SubCore, tuple[list[Path], list[Path]]]:
    """For each core, the files of its starts and of its ends, oldest first."""
    if not path.exists():
        raise FileError(f"{path}: No such file or directory")
    folder = path.parent if path.is_file() else path / "dump" if (path / "dump").is_dir() else path
    found: dict[SubCore, dict[str, list[tuple[int, Path]]]] = defaultdict(lambda: {_STARTS: [], _ENDS: []})
    for file in sorted(folder.glob("core*")):
        if match := _FILE.fullmatch(file.name):
            core = SubCore(int(match[1]), None if match[2] is None else int(match[2]))
            found[core][match[3]].append((-int(match[4] or match[5] or -1), file))
    if not found:
        raise FileError(
            f"{path}: not a dump of the vendor's simulator: no file is named like core0.veccore0.{_ENDS}.dump"
        )
    for core, logs in found.items():
        for log, files in logs.items():
            if not files:
                raise FileError(f"{folder / f'{core}.{log}.dump'}: missing; a core needs both of its instruction logs")
    return {
        core: ([file for _, file in sorted(logs[_STARTS])], [file for _, file in sorted(logs[_ENDS])])
        for core, logs in sorted(found.items(), key=lambda item: item[0].sort_index)
    }


def read_core(start_files: list[Path], end_files: list[Path]) -> CoreLog:
    start_lines, end_lines = _read(start_files), _read(end_files)
    starts, cut_start = _with_last_lines(start_lines, end_lines)
    ends, cut_end = _with_last_lines(end_lines, start_lines)
    executed = _pair(starts, ends)
    damage = cut_end or cut_start
    unstarted = [item.logged for item in executed if item.position is None]
    if unstarted and not damage:
        first = unstarted[0]
        damage = f"{start_files[-1].name} is truncated: it lacks the start of {first.name} at {first.place}"
    return CoreLog(executed, start_files[-1], end_files[-1], damage)


def _pair(starts: list[Logged], ends: list[Logged]) -> list[Executed]:
    """The k-th start of a slot belongs with its k-th end."""
    ended: dict[Slot, deque[Logged]] = defaultdict(deque)
    for end in ends:
        ended[end.slot].append(end)
    started = Counter(start.slot for start in starts)
    spare_ends = Counter(end.slot for end in ends) - started
    executed, unstarted = [], []
    for position, start in enumerate(starts):
        waiting = ended[start.slot]
        while spare_ends[start.slot] and waiting[0].tick < start.tick:
            unstarted.append(waiting.popleft())
            spare_ends[start.slot] -= 1
        if waiting:
            end = waiting.popleft()
            executed.append(Executed(end, start.tick, max(end.tick, start.tick), position))
        else:
            executed.append(Executed(start, start.tick, None, position))
    for end in [*unstarted, *(end for waiting in ended.values() for end in waiting)]:
        # Real logs end some stores of a register pair twice.
        if not (started[end.slot] and is_scalar_access(end.name, end.pipe)):
            executed.append(Executed(end, end.tick, end.tick, None))
    return sorted(executed, key=lambda item: item.start)


def _with_last_lines(own: _Lines, other: _Lines) -> tuple[list[Logged], str | None]:
    """The lines by tick, and where one was cut. A line with no ending is whole only if the other log has the same.

    A cut line is kept for its tick if the other log lacks its instruction, which is then never checked.
    """
    lines, damage = list(own.whole), None
    for path, number, last in own.unended:
        twins = [line for line in other.whole if last and line.slot == last.slot]
        twins_cut = [line for _, _, line in other.unended if last and line and line.slot == last.slot]
        if last and any((line.name, line.detail) == (last.name, last.detail) for line in twins):
            lines.append(last)
            continue
        damage = f"{path.name} is truncated: it is cut short in the middle of line {number}"
        if last and not (twins or twins_cut or any(name.startswith(last.name) for name in _NEED_OPERANDS)):
            lines.append(last)
    return sorted(lines, key=lambda line: line.tick), damage


def _read(paths: list[Path]) -> _Lines:
    found = _Lines([], [])
    for path in paths:
        *lines, last = read_text(path).split("\n")
        file, any_instruction = str(path), False
        for number, text in enumerate(lines, 1):
            logged = _parse(text, file, number)
            if logged is None and "(PC:" in text:
                raise FileError(f"{path}:{number}: not an instruction as the simulator logs them: {text[:80]!r}")
            any_instruction |= logged is not None
            if logged and "poped from IQ" not in text:
                found.whole.append(logged)
        if last.strip() and not _CLOSING_LINE.fullmatch(last):
            found.unended.append((path, len(lines) + 1, _parse(last, file, len(lines) + 1)))
        if not any_instruction and any(text.strip() and not _CLOSING_LINE.fullmatch(text) for text in lines):
            raise FileError(f"{path}: not a dump of the vendor's simulator: no line is an instruction")
    return found


def _parse(text: str, file: str, number: int) -> Logged | None:
    match = _LINE.match(text)
    if match is None:
        return None
    if match["id"]:
        raise FileError(f"{file}:{number}: a dump of Ascend 950, which is newer than davsim reads (A2 and A3)")
    pc, encoding, pipe = int(match["pc"], 16), int(match["encoding"], 16), PIPES.get(match["pipe"], S)
    return Logged(int(match["tick"]), pc, pipe, match["name"].upper(), encoding, match["detail"].strip(), file, number)
