"""From a case's `standard`, `rtol` and `atol` to the standard that judges each of its outputs."""

from collections.abc import Collection

from davsim._cases.model import OTHER_OUTPUTS, Case, by_output
from davsim._cases.running.arguments import about
from davsim.base.errors import ArgumentError, suggest
from davsim.golden.standards import Standard, choose_standard


class Tolerances:
    def __init__(self, case: Case) -> None:
        self._rtol, self._atol = by_output(case.rtol), by_output(case.atol)
        self._of_others = choose_standard(case.standard, self._rtol.get(OTHER_OUTPUTS), self._atol.get(OTHER_OUTPUTS))
        self.names = [name for name in self._rtol | self._atol if name != OTHER_OUTPUTS]
        for name in self.names:
            with about(name):
                self.of(name)

    def of(self, output: str) -> Standard:
        """A member of a list, such as `y[0]`, takes the list's tolerance unless it has its own."""
        keys = (output, output.partition("[")[0])
        if not any(key in self.names for key in keys):
            return self._of_others
        rtol, atol = (
            next((table[key] for key in (*keys, OTHER_OUTPUTS) if key in table), None)
            for table in (self._rtol, self._atol)
        )
        return choose_standard(None, rtol, atol)

    def check_names(self, outputs: Collection[str]) -> None:
        """`outputs` are those that have a golden."""
        known = [*outputs, *(name.partition("[")[0] for name in outputs if "[" in name)]
        for name in self.names:
            if name not in known:
                raise ArgumentError(f"a tolerance is given for {name!r}, which has no golden; {suggest(name, known)}")
