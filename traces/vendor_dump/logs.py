"""The vendor simulator's instruction logs: for each core, one of starts and one of ends, neither in program order."""

import itertools
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from davsim.isa.davinci.dump_decoding import PIPES
from davsim.isa.davinci.hardware import S
from davsim.isa.davinci.profiler_names import SubCore
from davsim.isa.errors import FileError
from davsim.isa.files import read_text

_STARTS, _ENDS = "instr_popped_log", "instr_log"
_FILE = re.compile(rf"core(\d+)\.(?:cubecore0|veccore([01]))\.({_STARTS}|{_ENDS})(?:\.(\d+))?\.dump(?:\.(\d+))?")
_LINE = re.compile(
    r"\s*(?:\[\w+\] *)?\[(?P<tick>\d{1,15})\] *\(PC: *(?P<pc>0x[0-9a-fA-F]{1,16})\)(?:@CORE\d+)?\s*"
    r"(?P<pipe>\w+)(?: IB)?(?: ISSUE)?\s*: \(Binary: *0x[0-9a-fA-F ]+\) +"
    r"(?P<id>\(ID: *\d+\) *)?(?P<name>[\w.-]+)(?P<detail>.*)"
)
_INSTRUCTION_BYTES = 4


class Logged(NamedTuple):
    tick: int
    pc: int
    pipe: int
    name: str
    detail: str
    file: str
    line: int
    text: str


class Executed(NamedTuple):
    logged: Logged
    """Its end, whose registers are final, or else its start."""
    start: int
    end: int | None
    position: int
    """In the log of starts."""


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


def read_core(starts: list[Path], ends: list[Path]) -> list[Executed]:
    """A core's instructions in program order. The k-th start at an address belongs with the k-th end there."""
    ended: dict[int, deque[Logged]] = defaultdict(deque)
    for logged in sorted((line for file in ends for line in _read(file)), key=lambda line: line.tick):
        ended[logged.pc].append(logged)
    executed = []
    for position, start in enumerate(
        sorted((line for file in starts for line in _read(file)), key=lambda line: line.tick)
    ):
        end = ended[start.pc].popleft() if ended[start.pc] else None
        executed.append(Executed(end or start, start.tick, end and max(end.tick, start.tick), position))
    unstarted = itertools.chain.from_iterable(ended.values())
    return _in_program_order([*executed, *(Executed(end, end.tick, end.tick, len(executed)) for end in unstarted)])


def _read(path: Path) -> Iterator[Logged]:
    lines, file, empty = read_text(path).split("\n"), str(path), True
    for number, text in enumerate(lines, 1):
        match = _LINE.match(text)
        if match is None:
            if number == len(lines) and text.strip() and not empty:
                raise FileError(f"{path}:{number}: the dump is truncated in the middle of a line")
            if "(PC:" in text:
                raise FileError(f"{path}:{number}: not an instruction as the simulator logs them: {text[:80]!r}")
            continue
        if match["id"]:
            raise FileError(f"{path}:{number}: a dump of Ascend 950, which is newer than davsim reads (A2 and A3)")
        empty = False
        if "poped from IQ" not in text:
            pipe, name = PIPES.get(match["pipe"], S), match["name"].upper()
            yield Logged(int(match["tick"]), int(match["pc"], 16), pipe, name, match["detail"], file, number, text)
    if empty and any(text.strip() for text in lines):
        raise FileError(f"{path}: not a dump of the vendor's simulator: no line is an instruction")


def _in_program_order(executed: list[Executed]) -> list[Executed]:
    """Each pipe starts its instructions in order, and their addresses tell how the pipes interleave.

    Only scalar instructions jump, so the others come in runs of consecutive addresses that lead up to a scalar one.
    Where the addresses do not tell, whatever started first comes first.
    """
    queues: dict[int, deque[Executed]] = defaultdict(deque)
    for item in sorted(
        executed, key=lambda item: (item.start, item.logged.pc if item.logged.pipe == S else item.position)
    ):
        queues[item.logged.pipe].append(item)
    if all(a.logged.pc < b.logged.pc for queue in queues.values() for a, b in itertools.pairwise(queue)):
        return sorted(executed, key=lambda item: item.logged.pc)
    scalar = queues.pop(S, deque())
    scalar_addresses = {item.logged.pc for item in scalar}
    leads_to: dict[int, int] = {}
    for pc in sorted({item.logged.pc for queue in queues.values() for item in queue}, reverse=True):
        leads_to[pc] = leads_to.get(pc + _INSTRUCTION_BYTES, pc + _INSTRUCTION_BYTES)

    def comes_next(pc: int) -> bool:
        last = ordered[-1].logged if ordered else None
        if last is not None and (last.pipe != S or leads_to[pc] not in scalar_addresses):
            return pc == last.pc + _INSTRUCTION_BYTES
        return bool(scalar) and leads_to[pc] == scalar[0].logged.pc

    ordered: list[Executed] = []
    for _ in executed:
        following = [queue for queue in queues.values() if queue and comes_next(queue[0].logged.pc)]
        if following:
            queue = min(following, key=lambda queue: queue[0].logged.pc)
        else:
            queue = min(
                filter(None, (scalar, *queues.values())), key=lambda queue: (queue[0].start, queue[0].logged.pc)
            )
        ordered.append(queue.popleft())
    return ordered
