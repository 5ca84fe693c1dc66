"""A flag for each field of `Options`. Each has the default `None`."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, get_origin

from davsim._cli.options import flag, parse_assignments
from davsim.sim.options import SPELLINGS, default_text, flag_of

Command = Callable[..., None]


def _parameter(name: str) -> inspect.Parameter:
    spelling, default = SPELLINGS[name], default_text(name)
    kind: Any = list[str] if get_origin(spelling.written) else spelling.written
    metavar = spelling.metavar or ("|".join(spelling.choices) if kind is str else None)
    text = f"{spelling.help} (default: {default})." if default else f"{spelling.help}."
    annotation = Annotated[kind | None, flag(flag_of(name), metavar, text)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def option_flags(names: Iterable[str] = SPELLINGS) -> list[inspect.Parameter]:
    return list(map(_parameter, names))


def flags_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """The parameters that have a default."""
    return [item for item in inspect.signature(function).parameters.values() if item.default is not item.empty]


def with_flags(*flags: inspect.Parameter) -> Callable[[Command], Command]:
    """Gives a command more flags, after its own. It receives them in its last parameter, `**flags`."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        parameters = [item.replace(kind=item.KEYWORD_ONLY) for item in (*own, *flags)]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {item.name: item.annotation for item in parameters}
        return command

    return extend


def given_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The options among a command's flags, as a case file would have them."""
    given = {name: value for name, value in flags.items() if name in SPELLINGS and value not in (None, [], ())}
    for name, value in given.items():
        if get_origin(SPELLINGS[name].written) is dict:
            given[name] = parse_assignments(flag_of(name), value)
        elif get_origin(SPELLINGS[name].written) is list:
            given[name] = list(value)
    return given


def manual_table() -> str:
    """The table in docs/cli.md, which a test holds equal to this."""
    rows = ["| Keyword and key | Flag | Meaning | Default |", "|---|---|---|---|"]
    for name, spelling in SPELLINGS.items():
        flags = ", ".join(f"`{word}`" for word in flag_of(name).split("/"))
        meaning = spelling.help
        if spelling.written is str and spelling.choices:
            meaning += f". One of {', '.join(f'`{choice}`' for choice in spelling.choices)}"
        if not spelling.in_case_files:
            meaning += ". Not a key of case files"
        rows.append(f"| `{name}` | {flags} | {meaning} | {default_text(name)} |")
    return "\n".join(rows)
