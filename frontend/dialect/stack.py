"""Local variables that do not fit a core's stack."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from davsim.frontend.dialect.code import DeviceFunctions, Refusal
from davsim.frontend.ir.text import NAME, Instruction, instructions, split_list

STACK_BYTES = 32 << 10

_ALLOCATED = re.compile(r" = alloca (.*)")
_ARRAY = re.compile(r"\[(\d+) x (.*)\]")
_SCALAR_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "ptr": 8}
_NAMESPACE = re.compile(r'%"\w+\.(\w+)::')


class _Use(NamedTuple):
    size_bytes: int
    largest_bytes: int = 0
    largest: Instruction | None = None
    """Where the life of the largest variable starts."""

    def plus(self, other: "_Use") -> "_Use":
        larger = max(self, other, key=lambda use: use.largest_bytes)
        return larger._replace(size_bytes=self.size_bytes + other.size_bytes)


class _Sizes:
    """Lower bounds: without padding, and without our library's objects, which are not laid out as the vendor's."""

    def __init__(self, module: str, library_namespaces: tuple[str, ...]) -> None:
        self._library_namespaces = library_namespaces
        self._structs = dict(re.findall(rf"\n(%{NAME}) = type <?\{{ (.*) \}}", module))
        self._known: dict[str, int] = {}

    def of(self, kind: str) -> int:
        if kind not in self._known:
            self._known[kind] = self._measure(kind)
        return self._known[kind]

    def _measure(self, kind: str) -> int:
        if array := _ARRAY.fullmatch(kind):
            return int(array[1]) * self.of(array[2])
        if kind in self._structs:
            namespace = _NAMESPACE.match(kind)
            if namespace and namespace[1] in self._library_namespaces:
                return 0
            return sum(map(self.of, split_list(self._structs[kind])))
        if bits := re.fullmatch(r"i(\d+)", kind):
            return int(bits[1]) // 8
        return _SCALAR_BYTES.get(kind.partition(" ")[0], 0)


def refusals(code: DeviceFunctions, optimised: str, library_namespaces: tuple[str, ...]) -> Iterator[Refusal]:
    """The vendor's compiler measures after optimising, so variables that ours removes do not count."""
    remaining = _Sizes(optimised, library_namespaces)
    if sum(remaining.of(split_list(rest)[0]) for rest in _ALLOCATED.findall(optimised)) <= STACK_BYTES:
        return
    sizes, peaks = _Sizes(code.module, library_namespaces), dict[str, _Use]()

    def peak(symbol: str) -> _Use:
        if symbol not in peaks:
            peaks[symbol] = _Use(0)  # For a function that calls itself.
            peaks[symbol] = max(uses(symbol), key=lambda use: use.size_bytes, default=_Use(0))
        return peaks[symbol]

    def uses(symbol: str) -> Iterator[_Use]:
        """The stack in use at each call, which includes the start of each variable's life."""
        variables, live, is_users = dict[str, int](), dict[str, _Use](), code.is_users(symbol)
        for item in instructions(code.defined[symbol].body):
            if item.opcode == "alloca" and is_users:
                variables[item.name] = sizes.of(split_list(item.operands)[0])
            elif item.callee.startswith("llvm.lifetime.start") and item.inputs[-1] in variables:
                size_bytes = variables[item.inputs[-1]]
                live[item.inputs[-1]] = _Use(size_bytes, size_bytes, item)
            elif item.callee.startswith("llvm.lifetime.end"):
                live.pop(item.inputs[-1], None)
            if item.callee:
                total = peak(item.callee) if item.callee in code.defined else _Use(0)
                for variable in live.values():
                    total = total.plus(variable)
                yield total

    for use in map(peak, code.kernels):
        if use.size_bytes > STACK_BYTES and use.largest:
            yield code.refusal(
                use.largest,
                f"the stack frame needs at least {use.size_bytes:,} bytes, and a core has {STACK_BYTES:,}",
                f"keep large arrays in UB; this variable takes {use.largest_bytes:,} bytes",
            )
