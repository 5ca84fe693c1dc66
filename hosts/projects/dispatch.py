"""How a kernel's source uses its tiling: the keys that it tests, the structs that it names, and its template.

The macros of Ascend C's tiling_data.h leave notes in the preprocessed text, which are read here.
"""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from davsim.base.errors import ArgumentError, CompileError
from davsim.frontend.source import tokens
from davsim.frontend.source.library import is_library
from davsim.frontend.source.unit import Source, preprocess
from davsim.hosts.projects.definition import FORMATS, TYPE_NAMES, TYPES, c_type
from davsim.languages.ascendc.language import LANGUAGE

KEY_MACRO = "TILING_KEY_VAR"
NO_KEY = "davsim_no_tiling_key"
_NOTE = re.compile(r'"davsim\."\s*"(\w+)"\s*" "\s*"(.*?)"')
_FILE_MARK = re.compile(r'^# \d+ "(.*)".*\n', re.MULTILINE)
_KERNEL = r'annotate\("davsim\.kernel"\)[^;{}]*?\b(?!__attribute__|annotate|aligned)(\w+)\s*\('
_CLAUSE = r"ASCENDC_TPL_(\w+?)_(?:DECL|SEL)\s*\("
_LIST_MODE, _FIRST_REFERENCE = 1, 100_000
"""ASCENDC_TPL_UI_LIST; and from ASCENDC_TPL_INPUT(0) on, a value stands for the type or format of a tensor."""
_RATIOS = {0: (0, 1), 1: (1, 0), 4: (0, 1), 5: (1, 0), 6: (1, 1), 7: (1, 2)}
"""Cube and vector cores, by ASCENDC_TPL_AIV_ONLY and the rest."""
_LONE_TYPES = {0: "ASCENDC_TPL_AIV_ONLY", 1: "ASCENDC_TPL_AIC_ONLY"}
_NAMED = {
    **{f"C_DT_{name}": number for name, number in TYPES.items()},
    **{f"C_FORMAT_{name}": number for name, number in FORMATS.items()},
    "true": 1,
    "false": 0,
}
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitOr: operator.or_,
    ast.LShift: lambda value, bits: value << min(bits, 64),
}
_MOST_LISTED = 24


def check_key(key: Any) -> int:
    if isinstance(key, bool) or not hasattr(key, "__index__") or not 0 <= key < 1 << 64:
        raise ArgumentError(f"tiling_key must be a whole number from 0 to 2**64 - 1, not {key!r}")
    return int(key)


def with_key(source: Source, key: int) -> Source:
    return replace(source, defines={**source.defines, KEY_MACRO: f"{key}UL"})


class Function(NamedTuple):
    name: str
    parameters: list[str]
    is_template: bool
    tests_key: bool = False
    """Its own body does, and was built with none."""


class Instance(NamedTuple):
    """What one tiling key chooses for a kernel."""

    arguments: str = ""
    """The template arguments, with their angle brackets."""
    ratio: tuple[int, int] | None = None
    struct: str = ""
    lone_type: str = ""


class _Parameter(NamedTuple):
    name: str
    kind: str
    bits: int
    values: list[int]


@dataclass(frozen=True)
class Survey:
    path: Path
    text: str
    """Preprocessed, without davsim's headers."""

    @classmethod
    def of(cls, source: Source, core: str = "vector") -> "Survey":
        _, *parts = _FILE_MARK.split(preprocess(source, core, language=LANGUAGE).text)
        return cls(
            source.path,
            "".join(text for file, text in zip(parts[::2], parts[1::2], strict=True) if not is_library(file)),
        )

    def first_note(self, kind: str) -> str:
        return next(iter(self.notes(kind)), "")

    def notes(self, kind: str) -> list[str]:
        return list(dict.fromkeys(text for found, text in _NOTE.findall(self.text) if found == kind))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[A-Za-z_]\w*", self.text))

    @property
    def defined_structs(self) -> set[str]:
        return set(re.findall(r"\b(?:struct|class)\s+(?:alignas\(\w+\)\s*)?(\w+)\s*(?:\{|:[^:])", self.text))

    @property
    def kernels(self) -> list[Function]:
        text, functions = re.sub(r"\[\[\w+\]\]|__attribute__\(\(unused\)\)", "", self.text), []
        for head, parameters, end in tokens.calls(text, _KERNEL):
            if next((token[0] for token in tokens.outer(text, end) if token[0] in ("{", ";")), ";") == ";":
                continue
            before = re.split(r"[;{}]", text[max(head.start() - 4096, 0) : head.start()])[-1]
            names = [_parameter_name(item, i) for i, item in enumerate(parameters)]
            is_template = re.search(r"\btemplate\s*<", before) is not None
            body = text[end : tokens.closing(text, text.index("{", end))]
            functions.append(Function(head[1], names, is_template, NO_KEY in body))
        return functions

    @property
    def is_template(self) -> bool:
        return bool(self._parameters)

    def keys(self) -> list[int]:
        """The keys that `TILING_KEY_IS` tests for, or none if any of them is not a plain number."""
        keys = list(map(self._number, self.notes("key")))
        return [] if None in keys else sorted({key for key in keys if key is not None})

    def key_choices(self) -> str:
        if self.is_template:
            return "its key holds " + ", ".join(f"{item.name} ({item.bits} bits)" for item in self._parameters)
        keys = self.keys()
        listed = ", ".join(map(str, keys[:_MOST_LISTED]))
        if len(keys) > _MOST_LISTED:
            listed += ", ..."
        return f"its keys are {listed}" if keys else f"it tests {KEY_MACRO}"

    def instance(self, key: int) -> Instance:
        """The vendor's build has a kernel for each key that the source names, and no other."""
        if not self.is_template:
            if self.keys() and key not in self.keys():
                raise ArgumentError(f"{self.path}: no kernel for the tiling key {key}; {self.key_choices()}")
            return Instance()
        values, rest = {}, key
        for name, kind, bits, declared in self._parameters:
            rest, field = divmod(rest, 1 << bits)
            if kind == "UINT":  # The key holds the value's place in its declaration.
                field = declared[field] if field < len(declared) else -1
            values[name] = field
        if rest or -1 in values.values():
            raise ArgumentError(f"{self.path}: the tiling key {key} is not one that it declares; {self.key_choices()}")
        for allowed, ratio, struct in self._selections():
            if all(_allows(allowed.get(name), value) for name, value in values.items()):
                return self._instance(values, ratio, struct)
        chosen = ", ".join(f"{name}={value}" for name, value in values.items())
        raise ArgumentError(f"{self.path}: the tiling key {key} means {chosen}, which ASCENDC_TPL_SEL does not list")

    def first_instance(self) -> Instance:
        for allowed, ratio, struct in self._selections():
            values = {item.name: (allowed.get(item.name) or item.values or [0])[0] for item in self._parameters}
            return self._instance({name: value % _FIRST_REFERENCE for name, value in values.items()}, ratio, struct)
        return Instance()

    def _instance(self, values: dict[str, int], ratio: int | None, struct: str) -> Instance:
        texts = []
        for name, kind, *_ in self._parameters:
            value = values[name]
            ratio = value if kind == "KERNEL_TYPE" else ratio
            texts.append(c_type(value) if kind == "DATATYPE" and value in TYPE_NAMES else str(value))
        number = -1 if ratio is None else ratio
        return Instance(f"<{', '.join(texts)}>", _RATIOS.get(number), struct, _LONE_TYPES.get(number, ""))

    @cached_property
    def _parameters(self) -> list[_Parameter]:
        parameters = []
        for kind, (name, *rest) in _clauses(self.first_note("declared")):
            numbers = self._numbers(rest)
            if kind == "UINT":
                parameters.append(_Parameter(name, kind, numbers[0], _expanded(numbers[1:])))
            else:
                parameters.append(_Parameter(name, kind, 1 if kind == "BOOL" else 8, numbers))
        return parameters

    def _selections(self) -> Iterator[tuple[dict[str, list[int]], int | None, str]]:
        for text in self.first_note("selected").split("ASCENDC_TPL_ARGS_SEL")[1:] or [""]:
            allowed, ratio, struct = {}, None, ""
            for kind, words in _clauses(text):
                if kind == "KERNEL_TYPE":
                    ratio = self._numbers(words)[0]
                elif kind == "TILING_STRUCT":
                    struct = ", ".join(words)
                elif kind != "DETERMINISTIC":
                    numbers = self._numbers(words[1:])
                    allowed[words[0]] = _expanded(numbers) if kind == "UINT" else numbers
            yield allowed, ratio, struct

    def _numbers(self, words: Sequence[str]) -> list[int]:
        numbers = []
        for word in words:
            if (number := self._number(word)) is None:
                raise CompileError(f"{self.path}: an argument of ASCENDC_TPL_* must be a plain number, not {word!r}")
            numbers.append(number)
        return numbers

    def _number(self, text: str, depth: int = 0) -> int | None:
        def value(node: ast.expr) -> int:
            if isinstance(node, ast.Constant) and isinstance(node.value, int):
                return node.value
            if isinstance(node, ast.BinOp):
                return _OPERATORS[type(node.op)](value(node.left), value(node.right))
            name = ast.unparse(node)
            if name in _NAMED or depth > 8:
                return _NAMED[name]
            # A constant that is defined once.
            (found,) = {
                self._number(item, depth + 1) for item in re.findall(rf"\b{re.escape(name)}\s*=([^=;,}}]+)", self.text)
            }
            if found is None:
                raise ValueError
            return found

        text = re.sub(r"static_cast<[^<>]*>|\(\s*(?:u?int\d*(?:_t)?|unsigned)\s*\)|\w*\s*::", "", text)
        text = re.sub(r"\b(0[xX][0-9a-fA-F]+|\d+)[uUlL]+\b", r"\1", text)
        try:
            return value(ast.parse(re.sub(r"\b0+(\d+)", r"0o\1", text).strip(), mode="eval").body)
        except (SyntaxError, KeyError, ValueError):
            return None


def _parameter_name(declaration: str, position: int) -> str:
    found = re.search(r"[\s*&](\w+)\s*(?:=.*)?$", declaration.strip())
    return found[1] if found else f"arg{position}"


def _clauses(text: str) -> Iterator[tuple[str, list[str]]]:
    return ((clause.head[1], clause.arguments) for clause in tokens.calls(text, _CLAUSE))


def _expanded(numbers: list[int]) -> list[int]:
    """The values that a UINT clause allows. It gives a mode, then a list, or a count of ranges, these, and a list."""
    if len(numbers) < 2 or numbers[0] == _LIST_MODE:
        return numbers[1:]
    end = 2 + 2 * numbers[1]
    ranges = zip(numbers[2:end:2], numbers[3:end:2], strict=False)
    return [*(value for low, high in ranges for value in range(low, min(high, low + 65535) + 1)), *numbers[end:]]


def _allows(listed: list[int] | None, value: int) -> bool:
    return listed is None or value in listed or any(_FIRST_REFERENCE <= item < 3 * _FIRST_REFERENCE for item in listed)
