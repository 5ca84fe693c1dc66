"""Integer arithmetic on loop variables and sizes, kept as polynomials so that equal indices compare equal.

Division rounds down, as in TVM. `str` of an index is C.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

Bounds = tuple[float, float]
"""The least and the greatest value. Each is an integer, or infinite."""


@dataclass(frozen=True, eq=False)
class Var:
    name: str
    low: float = 0
    high: float = math.inf

    @property
    def bounds(self) -> Bounds:
        return self.low, self.high

    @property
    def index(self) -> "Index":
        return _of(self)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Apply:
    """What a polynomial cannot say."""

    op: str
    """`div`, `mod`, `min` or `max`."""
    a: "Index"
    b: "Index"

    @property
    def bounds(self) -> Bounds:
        (a_low, a_high), (b_low, b_high) = self.a.bounds, self.b.bounds
        if self.op == "min":
            return min(a_low, b_low), min(a_high, b_high)
        if self.op == "max":
            return max(a_low, b_low), max(a_high, b_high)
        if self.op == "mod":
            return (0, b_high - 1) if b_low >= 0 else (-math.inf, math.inf)
        if b_low == b_high > 0:
            low, high = (end if math.isinf(end) else end // b_low for end in (a_low, a_high))
            return low, high
        return (0, a_high) if min(a_low, b_low) >= 0 else (-math.inf, math.inf)

    def __str__(self) -> str:
        if self.op in ("min", "max"):
            return f"{self.op}({self.a}, {self.b})"
        if min(self.a.low, self.b.low) < 0:
            return f"floor_{self.op}({self.a}, {self.b})"
        return f"({self.a.enclosed} {'/' if self.op == 'div' else '%'} {self.b.enclosed})"


Atom = Var | Apply
Product = tuple[Atom, ...]


@dataclass(frozen=True)
class Index:
    terms: tuple[tuple[Product, int], ...]
    """Each with its coefficient. The empty product is the constant."""

    def __add__(self, other: "Index | int") -> "Index":
        return _sum([*self.terms, *as_index(other).terms])

    def __sub__(self, other: "Index | int") -> "Index":
        return self + as_index(other) * -1

    def __mul__(self, other: "Index | int") -> "Index":
        return _sum(
            (tuple(sorted(left + right, key=str)), a * b)
            for left, a in self.terms
            for right, b in as_index(other).terms
        )

    def __floordiv__(self, other: "Index | int") -> "Index":
        return _divided(self, as_index(other))[0]

    def __mod__(self, other: "Index | int") -> "Index":
        return _divided(self, as_index(other))[1]

    def ceil_div(self, divisor: int) -> "Index":
        return (self + (divisor - 1)) // divisor

    @cached_property
    def bounds(self) -> Bounds:
        low = high = 0.0
        for product, coefficient in self.terms:
            ends: list[float] = [coefficient]
            for atom in product:
                ends = [a * b if a and b else 0 for a in ends for b in atom.bounds]
            low, high = low + min(ends), high + max(ends)
        return low, high

    @property
    def low(self) -> float:
        return self.bounds[0]

    @property
    def high(self) -> float:
        return self.bounds[1]

    @property
    def constant(self) -> int | None:
        return None if any(product for product, _ in self.terms) else sum(value for _, value in self.terms)

    @property
    def atom(self) -> Atom | None:
        """If it is no more than that."""
        match self.terms:
            case (((atom,), 1),):
                return atom
        return None

    def atoms(self) -> Iterator[Atom]:
        """At any depth."""
        for product, _ in self.terms:
            for atom in product:
                yield atom
                if isinstance(atom, Apply):
                    yield from atom.a.atoms()
                    yield from atom.b.atoms()

    @cached_property
    def variables(self) -> frozenset[Var]:
        return frozenset(atom for atom in self.atoms() if isinstance(atom, Var))

    def divisions(self) -> list[Apply]:
        return [atom for atom in self.atoms() if isinstance(atom, Apply) and atom.op in ("div", "mod")]

    def is_multiple(self, factor: int) -> bool:
        def holds(atom: Atom, rest: int) -> bool:
            if not isinstance(atom, Apply) or atom.op == "div":
                return False
            return atom.a.is_multiple(rest) and atom.b.is_multiple(rest)

        rests = ((product, factor // math.gcd(factor, coefficient)) for product, coefficient in self.terms)
        return all(rest == 1 or any(holds(atom, rest) for atom in product) for product, rest in rests)

    def replace(self, values: Mapping[Var, "Index | int"]) -> "Index":
        if self.variables.isdisjoint(values):
            return self
        total = ZERO
        for product, coefficient in self.terms:
            term = as_index(coefficient)
            for atom in product:
                if isinstance(atom, Var):
                    term *= values.get(atom, atom.index)
                else:
                    term *= _APPLY[atom.op](atom.a.replace(values), atom.b.replace(values))
            total += term
        return total

    def stride(self, var: Var | None) -> "Index | None":
        """How much it grows with each step of `var`. None if that is not the same at every step."""
        found = []
        for product, coefficient in self.terms:
            others = tuple(atom for atom in product if atom is not var)
            if len(product) - len(others) > 1 or any(var in _of(atom).variables for atom in others):
                return None
            if len(others) < len(product):
                found.append((others, coefficient))
        return _sum(found)

    def step(self, var: Var | None) -> int | None:
        """The stride, if it is a constant."""
        stride = self.stride(var)
        return None if stride is None else stride.constant

    def split(self, divisor: int) -> tuple["Index", "Index"]:
        """`whole` and `rest`, such that it is `whole * divisor + rest`."""
        whole = _sum((product, value // divisor) for product, value in self.terms if not product or not value % divisor)
        return whole, self - whole * divisor

    def recombined(self) -> "Index":
        """With `x // c * c + x % c` as `x`."""
        for product, coefficient in self.terms:
            for atom in product:
                if isinstance(atom, Apply) and atom.op == "mod":
                    scale = Index(((tuple(other for other in product if other is not atom), coefficient),))
                    trial = self + scale * (atom.a - atom.a // atom.b * atom.b - _of(atom))
                    if len(trial.divisions()) < len(self.divisions()):
                        return trial.recombined()
        return self

    @property
    def enclosed(self) -> str:
        """As an operand of any C operator."""
        return str(self) if self.atom or self.constant is not None else f"({self})"

    def __str__(self) -> str:
        text = ""
        for product, coefficient in sorted(self.terms, key=lambda term: (term[1] < 0, not term[0])):
            factors = [str(atom) for atom in product]
            if abs(coefficient) != 1 or not product:
                factors.append(str(abs(coefficient)))
            text += (" - " if coefficient < 0 else " + ") + " * ".join(factors)
        return text.removeprefix(" + ").strip() or "0"


ZERO = Index(())
ONE = Index((((), 1),))


def as_index(value: Index | int) -> Index:
    return value if isinstance(value, Index) else _sum([((), value)])


def _of(atom: Atom) -> Index:
    return Index((((atom,), 1),))


def _sum(terms: Iterable[tuple[Product, int]]) -> Index:
    totals: dict[Product, int] = {}
    for product, coefficient in terms:
        totals[product] = totals.get(product, 0) + coefficient
    kept = (term for term in totals.items() if term[1])
    return Index(tuple(sorted(kept, key=lambda term: [str(atom) for atom in term[0]])))


def _divided(value: Index, divisor: Index) -> tuple[Index, Index]:
    """The quotient and the remainder."""
    size = divisor.constant
    if size is None or size <= 0:
        return _of(Apply("div", value, divisor)), _of(Apply("mod", value, divisor))
    whole, rest = value.split(size)
    if rest.low >= 0 and rest.high < size:
        return whole, rest
    for common in sorted({math.gcd(size, coefficient) for _, coefficient in rest.terms} - {1}, reverse=True):
        coarse, fine = rest.split(common)
        if fine.low >= 0 and fine.high < common:
            quotient, remainder = _divided(coarse, as_index(size // common))
            return whole + quotient, remainder * common + fine
    inner = rest.atom
    if isinstance(inner, Apply) and (first := inner.b.constant or 0) > 0:
        if inner.op == "div":
            return whole + inner.a // (first * size), _of(Apply("mod", rest, divisor))
        if inner.op == "mod" and first % size == 0:
            return whole + inner.a // size % (first // size), inner.a % size
    return whole + _of(Apply("div", rest, divisor)), _of(Apply("mod", rest, divisor))


def minimum(a: Index, b: Index) -> Index:
    if (a - b).high <= 0:
        return a
    return b if (a - b).low >= 0 else _of(Apply("min", *sorted((a, b), key=str)))


def maximum(a: Index, b: Index) -> Index:
    if (a - b).low >= 0:
        return a
    return b if (a - b).high <= 0 else _of(Apply("max", *sorted((a, b), key=str)))


def simplest_guards(guard: Index) -> list[Index]:
    """A guard holds where it is not negative. These all hold just there, and equal conditions come out alike."""
    if guard.low >= 0:
        return []
    for term in guard.terms:
        match term:
            case (Apply(op, a, b),), coefficient if op == ("min" if coefficient > 0 else "max"):
                rest = guard - Index((term,))
                return simplest_guards(rest + a * coefficient) + simplest_guards(rest + b * coefficient)
    return [guard // (math.gcd(*(coefficient for product, coefficient in guard.terms if product)) or 1)]


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


_APPLY = {"div": Index.__floordiv__, "mod": Index.__mod__, "min": minimum, "max": maximum}
