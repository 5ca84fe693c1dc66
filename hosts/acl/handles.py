"""The objects that a host program creates, and the numbers by which it knows them."""

from dataclasses import dataclass
from typing import TypeVar, cast

from davsim.hosts.acl.misuse import Misuse
from davsim.hosts.cxx.process import Call

_FIRST_NUMBER = 1 << 40


@dataclass(eq=False)
class Handle:
    destroyed: Call | None = None


H = TypeVar("H", bound=Handle)


class Handles:
    def __init__(self, misuse: Misuse) -> None:
        self._misuse = misuse
        self._by_number: dict[int, Handle] = {}
        self._destroyed_kinds: dict[int, type[Handle]] = {}

    def create(self, handle: Handle) -> int:
        number = _FIRST_NUMBER + 64 * len(self._by_number)
        self._by_number[number] = handle
        return number

    def get(self, kind: type[H], number: int) -> H:
        handle, noun = self._by_number.get(number), kind.__name__.lower()
        if handle is None or not issubclass(self._destroyed_kinds.get(number, type(handle)), kind):
            raise self._misuse.refuse("bad-operand", f"is given {number % (1 << 64):#x}, which is no {noun}")
        if handle.destroyed:
            where = self._misuse.locate(handle.destroyed, "destroyed here")
            raise self._misuse.refuse("state", f"uses the {noun} after it was destroyed", *where)
        return cast(H, handle)

    def destroy(self, kind: type[Handle], number: int) -> None:
        """What the object holds, such as an executor's tensors, is let go."""
        self._destroyed_kinds[number] = type(self.get(kind, number))
        self._by_number[number] = Handle(destroyed=self._misuse.call)
