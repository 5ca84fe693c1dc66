"""Tiling data that host code declares with `BEGIN_TILING_DATA_DEF`, and the structs that a kernel sees in its place."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from davsim.frontend.c_types import CType, Member
from davsim.languages.ascendc.includes import INCLUDE


@dataclass
class TilingClasses:
    by_name: dict[str, CType] = field(default_factory=dict)
    by_key: dict[str, CType] = field(default_factory=dict)
    """By the first argument of `REGISTER_TILING_DATA_CLASS`."""
    _ours: set[str] = field(default_factory=set)
    """The names of the high-level API's classes, which the kernel's headers declare too."""

    @classmethod
    def described(cls, entries: Iterable[Mapping[str, Any]]) -> "TilingClasses":
        """From the driver's answer."""
        classes = cls()
        for entry in entries:
            struct = classes._add(entry["struct"])
            if entry["key"]:
                classes.by_key.setdefault(entry["key"], struct)
        return classes

    def _add(self, struct: Mapping[str, Any]) -> CType:
        members = tuple(Member(item["name"], item["offset"], self._type_of(item)) for item in struct["fields"])
        ctype = CType(struct["name"], "struct", struct["size"], members=members)
        self.by_name.setdefault(ctype.name, ctype)
        if struct["file"].startswith(str(INCLUDE)):
            self._ours.add(ctype.name)
        return ctype

    def _type_of(self, item: Mapping[str, Any]) -> CType:
        if item["struct"]:
            return self._add(item["struct"])
        kind, size = item["kind"], item["size"] // (item["count"] or 1)
        names = {"b": "bool", "f": {2: "half", 4: "float"}.get(size, "double"), "i": f"int{8 * size}_t"}
        number = CType(names.get(kind, f"uint{8 * size}_t"), kind, size)
        return CType(f"{number.name}[]", "array", item["size"], element=number) if item["count"] else number

    def registered(self, operator: str, key: int) -> CType | None:
        return self.by_key.get(f"{operator}_{key}") or self.by_key.get(operator)

    def declarations(self, wanted: Collection[str], defined: Collection[str]) -> str:
        """C++ for the `wanted` classes and those inside them, but for any that the kernel has `defined` itself."""
        texts: dict[str, str] = {}

        def declare(struct: CType) -> None:
            if struct.name in texts or struct.name in defined or struct.name in self._ours:
                return
            lines, after_struct = [], False
            for name, _, ctype in struct.members:
                nested = ctype.kind == "struct"
                if nested:
                    declare(ctype)
                count = f"[{ctype.size_bytes // ctype.element.size_bytes}]" if ctype.element else ""
                alignment = "alignas(8) " if nested or after_struct else ""
                lines.append(f"    {alignment}{(ctype.element or ctype).name} {name}{count};\n")
                after_struct = nested
            texts[struct.name] = f"struct alignas(8) {struct.name} {{\n{''.join(lines)}}};\n"

        for name in sorted(self.by_name.keys() & wanted):
            declare(self.by_name[name])
        return "".join(texts.values())
