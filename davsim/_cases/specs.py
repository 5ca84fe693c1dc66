"""The syntax of an argument: `[SOURCE:]TYPE[SHAPE]`, a file, or an expression."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

FILLS = ("random", "zeros", "ones", "arange", "workspace")
_TYPED = re.compile(r"(?:(?P<source>.*):)?\s*(?P<type>\w*)\s*\[(?P<shape>[^\[\]]*)\]", re.DOTALL)
_FILE = re.compile(r"(?P<path>.*\.(?:npy|npz|bin|raw|dat|json))(?::(?P<tail>[^:]*))?", re.DOTALL | re.IGNORECASE)
_RANGE = re.compile(r"(?P<low>.*[^./\\])\.\.(?P<high>[^./\\].*)")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|0x[0-9a-f]+|inf|nan)", re.IGNORECASE)
_BETWEEN_ARRAYS = re.compile(r"(?:(?<=\])|(?<=\.npy)|(?<=\.bin))\s*,\s*", re.IGNORECASE)


class Spec(NamedTuple):
    kind: str
    """One of FILLS, `range`, `constant`, `file`, or `expression` for what is not an array."""
    source: str = ""
    """The path, number, range or expression."""
    member: str = ""
    """The array to take from an `.npz`."""
    dtype: str = ""
    shape: str | None = None


def parse_spec(text: str) -> Spec:
    text = text.strip()
    typed = _TYPED.fullmatch(text)
    source, dtype, shape = (
        ((typed["source"] or "").strip(), typed["type"], typed["shape"]) if typed else (text, "", None)
    )
    if file := _FILE.fullmatch(source):
        tail = (file["tail"] or "").strip()
        if file["path"].lower().endswith(".npz"):
            return Spec("file", file["path"], tail, dtype, shape)
        if not (typed and tail):
            return Spec("file", file["path"], "", dtype or tail, shape)
    if not typed:
        return Spec("expression", text)
    if not source and dtype.lower() in FILLS:
        return Spec(dtype.lower(), shape=shape)
    if not source or source.lower() in FILLS:
        return Spec(source.lower() or "random", dtype=dtype, shape=shape)
    is_constant = all(_NUMBER.fullmatch(part.strip()) for part in source.split(","))
    kind = "constant" if is_constant else "range" if split_range(source) else "file"
    return Spec(kind, source, "", dtype, shape)


def split_range(text: str) -> tuple[str, str] | None:
    match = _RANGE.fullmatch(text)
    return (match["low"], match["high"]) if match else None


def split_list(value: Any) -> list[str]:
    """The arrays of a list of tensors, which is a list of texts or a text with commas. Empty for other values."""
    if isinstance(value, str):
        return [value] if value.lstrip().startswith("{") else _BETWEEN_ARRAYS.split(value)
    texts = isinstance(value, list) and all(isinstance(v, str) and parse_spec(v).kind != "expression" for v in value)
    return list(value) if texts else []


def with_file(value: Any, change: Callable[[str], str]) -> Any:
    """The same argument, with `change` applied to the file that it names, if any."""
    if len(items := split_list(value)) > 1 or (items and isinstance(value, list)):
        changed = [with_file(item, change) for item in items]
        return changed if isinstance(value, list) else ",".join(changed)
    if not isinstance(value, str) or (spec := parse_spec(value)).kind != "file":
        return value
    path = change(spec.source)
    if parse_spec(f"{path}:[]").kind != "file":  # Called `zeros`, say.
        path = f"./{path}"
    return path + value.strip().removeprefix(spec.source)
