"""JSON values in, typed values out, checked by pydantic. A value that does not fit gets a one-line message.

Importing pydantic is slow, so a run that reads no such file does not import this module.
"""

from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from davsim.base.errors import ArgumentError, suggest


def _whole(value: object) -> int:
    if type(value) is int or (type(value) is float and value.is_integer()):
        return int(value)
    raise ValueError(f"it must be a whole number, not {value!r}")


WholeNumber = Annotated[int, Field(ge=0, lt=1 << 63), BeforeValidator(_whole)]
"""Takes 12 and 12.0. pydantic's own `int` would also take `true`, and the text "12.000", which may mean 12,000."""


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def typed(kind: Any, value: object) -> Any:
    """`value` as the type `kind`. Raises ArgumentError, which names the place within `value`."""
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        problems = error.errors()
    # A misspelt key also leaves one missing, so it is reported first.
    for problem in problems:
        if problem["type"] == "extra_forbidden":
            key = str(problem["loc"][-1])
            raise ArgumentError(f"unknown key {key!r}; {suggest(key, _keys(kind))}")
    problem = problems[0]
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        message = "it is missing"
    elif problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    else:
        message = f"{problem['msg'].replace('Input should', 'it must')}; found {problem['input']!r:.60}"
    raise ArgumentError(f"{place}: {message}" if place else message)


def _keys(kind: Any) -> list[str]:
    schema = _adapter(kind).json_schema()
    return [key for table in (schema, *schema.get("$defs", {}).values()) for key in table.get("properties", ())]
