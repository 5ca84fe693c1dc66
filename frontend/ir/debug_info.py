"""Source lines and C types, from a module's debug information."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from davsim.frontend.c_types import CType, Member
from davsim.frontend.ir.text import split_list, unescape
from davsim.isa.model.sites import Frame

_NODE = re.compile(r"^(!\d+) = (?:distinct )?!(.*)$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
_STRUCT = re.compile(r"DICompositeType\(tag: DW_TAG_(?:structure|class)_type")
_ENCODINGS = {"float": "f", "signed": "i", "signed_char": "i", "boolean": "b"}
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_BYTES = CType("void", "bytes", 0)


class DebugInfo:
    def __init__(self, module: str, is_library: Callable[[str], bool]) -> None:
        self._nodes: dict[str, str] = dict(_NODE.findall(module))
        self._is_library = is_library
        self._parsed: dict[str, dict[str, str]] = {}
        self._frames: dict[str, tuple[Frame, ...]] = {}
        self._paths: dict[str, str] = {}
        self._scopes: dict[str, Frame] = {}

    def fields(self, node: str) -> dict[str, str]:
        if node not in self._parsed:
            self._parsed[node] = dict(_FIELD.findall(self._nodes.get(node, "")))
        return self._parsed[node]

    def _items(self, node: str | None) -> list[str]:
        return split_list(self._nodes[node], 1) if node in self._nodes else []

    def name(self, node: str) -> str:
        return unescape(self.fields(node).get("name", ""))

    def _path(self, node: str) -> str:
        if node not in self._paths:
            parts = (unescape(self.fields(node).get(key, "")) for key in ("directory", "filename"))
            self._paths[node] = os.path.normpath(Path("/", *parts))
        return self._paths[node]

    def text(self, node: str) -> str:
        """Of a node that holds one string."""
        return unescape(self._items(node)[0].removeprefix("!"))

    def declared_at(self, node: str) -> Frame:
        """Of a variable, a type or a member."""
        path = self._path(self.fields(node).get("file", ""))
        return Frame(path, int(self.fields(node).get("line", 0)), "", self._is_library(path))

    def members(self, record: str) -> list[str]:
        """The nodes of its data members and base classes."""
        return [
            node
            for node in self._items(self.fields(record).get("elements"))
            if self.fields(node).get("tag") in ("DW_TAG_member", "DW_TAG_inheritance")
            and "Static" not in self.fields(node).get("flags", "")
        ]

    def scope(self, node: str) -> Frame:
        """Where a function or a block starts."""
        if node not in self._scopes:
            fields, function = self.fields(node), node
            while not self._nodes[function].startswith("DISubprogram"):
                function = self.fields(function)["scope"]
            path = self._path(fields.get("file", ""))
            name = self.name(function).partition("<")[0]
            self._scopes[node] = Frame(path, int(fields.get("line", 0)), name, self._is_library(path))
        return self._scopes[node]

    def frames(self, location: str) -> tuple[Frame, ...]:
        """Innermost first. Code that the optimiser merged has no line of its own, and takes its scope's."""
        if location not in self._frames:
            fields = self.fields(location)
            scope = self.scope(fields["scope"])
            outer = self.frames(fields["inlinedAt"]) if "inlinedAt" in fields else ()
            line = int(fields["line"]) or scope.line
            # clang puts each trap in a function of its own, which has no line.
            self._frames[location] = (scope._replace(line=line), *outer) if line or not outer else outer
        return self._frames[location]

    def parameters(self, subprogram: str) -> list[Member]:
        variables = map(self.fields, self._items(self.fields(subprogram).get("retainedNodes")))
        names = {int(item["arg"]): unescape(item.get("name", "")) for item in variables if "arg" in item}
        types = self._items(self.fields(self.fields(subprogram)["type"]).get("types"))[1:]
        return [Member(names.get(i) or f"arg{i}", 0, self.ctype(node)) for i, node in enumerate(types, 1)]

    def user_structs(self) -> list[CType]:
        """Also those of a library that are tiling data."""
        nodes = (node for node, text in self._nodes.items() if _STRUCT.match(text) and "file" in self.fields(node))
        return [
            self.ctype(node)
            for node in nodes
            if "Tiling" in self.name(node) or not self._is_library(self._path(self.fields(node)["file"]))
        ]

    def ctype(self, node: str | None, depth: int = 0) -> CType:
        """Pointers are followed once: what lies behind a second one is only bytes."""
        if node is None or node not in self._nodes:
            return _BYTES
        fields, name = self.fields(node), self.name(node)
        tag, size = fields.get("tag", ""), int(fields.get("size", 0)) // 8
        if "encoding" in fields:
            kind = "bfloat" if name == "__bf16" else _ENCODINGS.get(fields["encoding"].removeprefix("DW_ATE_"), "u")
            return CType(name, kind, size)
        if tag in _POINTERS:
            target = _BYTES if depth else self.ctype(fields.get("baseType"), depth + 1)
            return CType(f"{target.name}*", "pointer", 8, element=target) if tag == _POINTERS[0] else target
        if tag == "DW_TAG_array_type":
            element = self.ctype(fields.get("baseType"), depth)
            return CType(f"{element.name}[]", "array", size, element=element)
        if name == "bfloat16_t":
            return CType(name, "bfloat", 2)
        if tag in ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type"):
            return CType(name, "struct", size, members=tuple(self._members(node, depth)))
        if tag == "DW_TAG_enumeration_type" and "baseType" not in fields:
            return CType(name, "i", size)
        underlying = self.ctype(fields.get("baseType"), depth)
        return underlying._replace(name=name) if name else underlying

    def _members(self, struct: str, depth: int) -> list[Member]:
        members = []
        for node in self.members(struct):
            fields = self.fields(node)
            offset, flags = int(fields.get("offset", 0)) // 8, fields.get("flags", "")
            if "BitField" in flags:
                continue
            ctype = self.ctype(fields.get("baseType"), depth)
            if self.name(node):
                members.append(Member(self.name(node), offset, ctype))
            else:  # A base class or an anonymous member lends its members.
                members += [inner._replace(offset=inner.offset + offset) for inner in ctype.members]
        return members
