"""From a case and its axes to the candidates."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from davsim._cases.casefile import validated
from davsim._cases.expressions import Scope
from davsim._cases.model import SETTINGS, Case, anchored, describe_point
from davsim._cases.running.arguments import about, read_struct, scope_of
from davsim.base.documents import parse_json
from davsim.base.errors import ArgumentError, suggest

DEFAULT_MOST_CANDIDATES = 100_000
_TABLES = ("vars", "args", "outputs", "attrs", "formats", "defines", "tiling")
"""In the order in which a bare name is looked for."""
_RANGE = re.compile(r"(-?\d+)\s*\.\.\s*(-?\d+)\s*(?:([+*])\s*(\d+))?")
_OUTER_COMMA = re.compile(r",(?![^\[(<{]*[\])>}])")

Axis = list[tuple[dict[str, Any], Path]]
"""For each position on it, the names that are set, and the folder that paths among their values start from."""


def candidates(
    case: Case, over: Mapping[str, str] | None = None, where: Sequence[str] = (), most: int = DEFAULT_MOST_CANDIDATES
) -> list[Case]:
    """`over` and `where` come from flags. They add to the case's own table, and replace its axes of the same name.

    An axis of that table is left out if another flag, such as `--chip`, has set its value.
    """
    table = _flattened(case.sweep)
    conditions = table.pop("where", [])
    conditions = [*(conditions if isinstance(conditions, list) else [conditions]), *where]
    case = replace(case, sweep={})
    pinned = {".".join(_place(case, name)) for name in case.point}
    axes: dict[tuple[str, ...], Axis] = {}
    for given, folder in ((table, Path(case.origin).parent), (over or {}, Path())):
        for name, values in given.items():
            points = [_flattened(v) if isinstance(v, dict) else {name: v} for v in _values(name, values, most)]
            places = tuple(dict.fromkeys(".".join(_place(case, key)) for point in points for key in point))
            if given is table and pinned & set(places):
                continue
            axes = {others: axis for others, axis in axes.items() if not set(others) & set(places)}
            axes[places] = [(point, folder) for point in {repr(point): point for point in points}.values()]
    size = math.prod(map(len, axes.values()))
    if size > most:
        raise _too_many(f"the grid has {size:,} points", most)

    found = []
    for combination in itertools.product(*axes.values()):
        candidate = case
        for point, folder in combination:
            for name, value in point.items():
                candidate = _moved(candidate, name, value, folder)
        if all(_holds(condition, candidate) for condition in conditions):
            found.append(candidate)
    if not found:
        raise ArgumentError(f"none of the {size} points meets the condition {' and '.join(map(str, conditions))}")
    return found


def _flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `defines.TILE = ...` as a table within a table."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _values(name: str, given: Any, most: int) -> list[Any]:
    if isinstance(given, str):
        given = _OUTER_COMMA.split(given)
    items = given if isinstance(given, list) else [given]
    values: list[Any] = []
    for item in items:
        if not isinstance(item, str):
            values.append(item)
        elif match := _RANGE.fullmatch(item.strip()):
            values += _range(name, match, most)
        elif item.strip():
            values.append(int(item) if re.fullmatch(r"-?(0|[1-9][0-9]{0,30})", item.strip()) else item.strip())
    if not values:
        raise ArgumentError(f"the sweep has no values for {name}")
    return values


def _range(name: str, match: re.Match[str], most: int) -> Sequence[int]:
    if len(match[0]) > 100:
        raise _too_many(f"the range of {name} is too large", most)
    first = int(match[1])
    last = int(match[2])
    step = int(match[4] or 1)
    geometric = match[3] == "*"
    if first > last or step < (2 if geometric else 1) or (geometric and first < 1):
        raise ArgumentError(f"{name}={match[0]} never gets from {first} to {last}")
    if geometric:
        return list(itertools.takewhile(lambda value: value <= last, (first * step**n for n in itertools.count())))
    if (last - first) // step >= most:
        raise _too_many(f"{name}={match[0]} has {(last - first) // step + 1:,} values", most)
    return range(first, last + 1, step)


def _too_many(what: str, most: int) -> ArgumentError:
    return ArgumentError(f"{what}, which is past the limit of {most:,}; raise --max-candidates")


def _place(case: Case, name: str) -> tuple[str, ...]:
    """The setting that `name` stands for, and the keys within it."""
    parts = tuple(name.split("."))
    tables = {table: _fields(case.setting(table)) or {} for table in _TABLES}
    if len(parts) > 1 and parts[0] in _TABLES:
        if parts[0] == "vars" and parts[1] not in case.vars:
            raise ArgumentError(f"cannot sweep {name}: the case has no such variable")
        return parts
    for table, entries in tables.items():
        if parts[0] in entries:
            return (table, *parts)
    if name in SETTINGS and name not in (*_TABLES[:-1], "sweep"):
        return parts
    known = [
        *(key for entries in tables.values() for key in entries),
        "chip",
        "block_dim",
        "seed",
    ]
    raise ArgumentError(
        f"cannot sweep {name!r}, which the case does not set (for a new macro write defines.{name}); "
        + suggest(name, known)
    )


def _fields(struct: Any) -> dict[str, Any] | None:
    if isinstance(struct, str) and struct.lstrip().startswith("{"):
        struct = parse_json(struct, "the value")
    elif isinstance(struct, str) and struct.lower().endswith(".json"):
        struct = read_struct(struct)
    return struct if isinstance(struct, dict) else None


def _moved(case: Case, name: str, value: Any, folder: Path) -> Case:
    setting, *keys = _place(case, name)
    with about(f"cannot sweep {name}"):
        changed = anchored({setting: validated(setting, _with_key(case.setting(setting), keys, value))}, folder)
    moved = case.replaced(changed) if keys else case.overridden(changed)
    return replace(moved, point={**case.point, name: value})


def _with_key(table: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    table = {} if table is None else _fields(table)
    if table is None:
        raise ArgumentError(f"{keys[0]} is not a field of a table or of a .json file")
    return {**table, keys[0]: _with_key(table.get(keys[0]), keys[1:], value)}


def _holds(condition: Any, case: Case) -> bool:
    """A condition may name what the case's expressions may, and every axis."""
    try:
        return bool(Scope({"seed": case.setting("seed"), **case.point, **scope_of(case).values}).number(condition))
    except ArgumentError as error:
        raise ArgumentError(f"the condition at {describe_point(case.point)}: {error}") from None
