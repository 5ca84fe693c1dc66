"""What the IR does not keep, read from the preprocessed text: whether a conversion is written out as a cast."""

import re
from functools import cached_property

from davsim.frontend.source.syntax import marked_file
from davsim.isa.model.sites import Frame

_MARKER = re.compile(r'\n# (\d+) (".*").*')
_LOOK_BACK = 600
"""Letters. A longer operand is taken to have no cast."""
_FLOATING = r"(?:float|double|half|_Float16|float(?:16|32)_t)"
_TYPE = r"[A-Za-z_][\w: ]*(?:<[^;()]*>[\w:]*)?\s*"
_NOT_AFTER_A_NAME = r"(?:[^\w\s\])]|\breturn|\))\s*"
_C_CAST = re.compile(rf"{_NOT_AFTER_A_NAME}\(\s*({_TYPE})\)\s*\Z")
_CALLED_NAME = re.compile(r"(?!return\b)\b[A-Za-z_][\w:]*\s*(?:<[^;()]*>)?\s*\Z")
_MEMBER_OF = re.compile(r"(?:\.|->|::)\s*(?:template\s+)?\Z")
_TEMPLATE_ARGUMENTS = re.compile(r"<(?:[^<>;()]|<[^<>;()]*>)*>\s*\Z")
_WORD = re.compile(r"(?<!\w)\w*\s*\Z")


class SourceText:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _stretches(self) -> dict[str, list[tuple[int, int, int]]]:
        """For each file, the first line, the start and the end of each stretch of it."""
        markers = list(_MARKER.finditer(self.text))
        ends = [*(marker.start() for marker in markers[1:]), len(self.text)]
        stretches: dict[str, list[tuple[int, int, int]]] = {}
        for marker, end in zip(markers, ends, strict=False):
            stretches.setdefault(marked_file(marker[2]), []).append((int(marker[1]), marker.end() + 1, end))
        return stretches

    def _line(self, frame: Frame) -> tuple[int, str] | None:
        for first, start, end in self._stretches.get(frame.file, ()):
            lines, index = self.text[start:end].split("\n"), frame.line - first
            if 0 <= index < len(lines) and lines[index].strip():
                return start + sum(map(len, lines[:index])) + index, lines[index]
        return None

    def line(self, frame: Frame) -> str:
        found = self._line(frame)
        return found[1] if found else ""

    def offset(self, frame: Frame, column: int) -> int | None:
        """`column` counts bytes from 1."""
        found = self._line(frame)
        if found is None or column == 0:
            return None
        before = found[1].encode(errors="surrogateescape")[: column - 1]
        return found[0] + len(before.decode(errors="surrogateescape"))

    def declaration(self, frame: Frame) -> list[str]:
        """The words of a function's declaration, up to its body."""
        found = self._line(frame)
        if found is None:
            return []
        name = re.search(rf"(?<!\w){re.escape(frame.function)}\s*[(<]", found[1])
        at = found[0] + (name.start() if name else 0)
        before = re.split(r"[;{}]", self._before(at))[-1]
        after = re.split(r"[;{]", self.text[at : at + _LOOK_BACK], maxsplit=1)[0]
        return re.findall(r"\w+", before + after)

    def is_cast(self, operand: int, consumer: int | None) -> bool:
        """Whether the expression at one offset is the operand of a cast. The result is used at the other."""
        start = self._start_of_operand(operand)
        cast = _C_CAST.search(self._before(start))
        # `(a) * b` is a product.
        if cast and (self.text[start] not in "*&+-" or re.fullmatch(_FLOATING, cast[1].strip())):
            return True
        while brackets := self._enclosing(start):
            opening, closing = brackets
            before = self._before(opening)
            name = _CALLED_NAME.search(before)
            start = opening - (len(name[0]) if name else 0)
            if consumer is not None and start <= consumer < closing:
                return False
            if self._has_alternatives(opening, closing, operand):
                return False
            if name or _C_CAST.search(before):
                return True
            if not before.rstrip().endswith("("):
                return False
        return False

    def is_bare(self, operand: int, consumer: int) -> bool:
        """Whether the expression at one offset is certainly an operand of the operator at the other, with no cast."""
        start = self._start_of_operand(operand)
        between = self.text[min(start, consumer) : max(start, consumer)]
        if operand > consumer:
            return re.fullmatch(r"[-+*/<>=!]+\s*", between) is not None
        balanced = between.count("(") == between.count(")") and between.count("{") == between.count("}")
        return balanced and not self._before(start).rstrip().endswith(")")

    def _before(self, at: int) -> str:
        return self.text[max(at - _LOOK_BACK, 0) : at]

    def _start_of_operand(self, at: int) -> int:
        """From the last name of `a[i].b()->c` back to `a`."""
        while member := _MEMBER_OF.search(self._before(at)):
            at -= len(member[0])
            while self.text[at - 1] in ")]" and (brackets := self._enclosing(at - 1)):
                if self.text[at - 1] == ")" and not re.search(r"[\w>]\Z", self._before(brackets[0])):
                    return brackets[0]
                at = brackets[0]
            for pattern in (_TEMPLATE_ARGUMENTS, _WORD):
                if found := pattern.search(self._before(at)):
                    at -= len(found[0])
        return at

    def _enclosing(self, at: int) -> tuple[int, int] | None:
        """The innermost round or square brackets around an offset, within its statement."""
        opening = self._unmatched(range(at - 1, max(at - _LOOK_BACK, 0), -1), "([", ")]")
        closing = self._unmatched(range(at, min(at + _LOOK_BACK, len(self.text))), ")]", "([")
        return None if opening is None or closing is None else (opening, closing)

    def _unmatched(self, offsets: range, wanted: str, opposite: str) -> int | None:
        depth = 0
        for at in offsets:
            letter = self.text[at]
            if letter in ";{}":
                break
            depth += (letter in opposite) - (letter in wanted)
            if depth < 0:
                return at
        return None

    def _has_alternatives(self, opening: int, closing: int, operand: int) -> bool:
        """In `(c ? n : 0.5f)` it is the conditional that converts `n`, whatever cast is around it."""
        marks = (opening + found.start() for found in re.finditer(r"\?", self.text[opening:closing]))
        return any(at < operand and self._enclosing(at) == (opening, closing) for at in marks)
