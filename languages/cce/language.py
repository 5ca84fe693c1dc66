"""The language of a source that includes no other's library. Its headers are the ones that all share."""

from collections.abc import Collection
from types import MappingProxyType

from davsim.sim.language import Language


class Cce(Language):
    name = "cce"
    precedence = 0
    core_words = MappingProxyType({"cube": r"\b(?:__cube__|__ca__)\b", "vector": r"\b(?:__vector__|__ubuf__)\b"})
    core_tests = MappingProxyType({"cube": r"__DAV_\w*CUBE__", "vector": r"__DAV_\w*VEC__", "any": "__DAV_"})

    def recognises_files(self, files: Collection[str]) -> bool:
        return True


LANGUAGE = Cce()
