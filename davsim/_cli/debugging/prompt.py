"""The debugger's commands, from a terminal or a pipe."""

import cmd
import re
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from davsim._cases.results.outcome import Outcome
from davsim._cli.debugging import views
from davsim._cli.debugging.opening import open_debugger
from davsim._cli.output import Status, complain, say
from davsim._cli.outputs import status_of
from davsim.base.errors import ArgumentError, Error, suggest
from davsim.sim.debug.debugger import Debugger
from davsim.sim.debug.expressions import Expression
from davsim.sim.debug.stops import Stop
from davsim.sim.debug.tensors import as_text
from davsim.sim.debug.visits import Line

_SHORT = {"b": "break", "bt": "where", "c": "continue", "d": "delete", "l": "list", "n": "next", "p": "print"}
_SHORT |= {"q": "quit", "r": "run", "rc": "reverse", "s": "step", "si": "stepi", "EOF": "quit", "exit": "quit"}
_SHORT |= {"backtrace": "where", "reverse-continue": "reverse", "reverse-step": "back", "reverse-next": "back"}
_WITH_ARGUMENTS = (
    "back",
    "block",
    "break",
    "core",
    "delete",
    "finding",
    "help",
    "next",
    "print",
    "step",
    "stepi",
    "watch",
)
_REPEATED = ("back", "continue", "next", "reverse", "step", "stepi")
_SHOWN_ELEMENTS = 32
_LISTED_LINES = 5


def converse(path: Path, flags: dict[str, Any]) -> Status:
    """The status is the run's, unless a command from a pipe could not be carried out."""
    debugger, outcome = open_debugger(path, flags)
    with closing(debugger):
        prompt = Prompt(debugger, outcome, is_typed=sys.stdin.isatty())
        say(f"{outcome.verdict}\n{views.position(debugger.moment)}")
        prompt.converse()
    return Status.COULD_NOT_RUN if prompt.has_failed and not prompt.use_rawinput else status_of([outcome])


class Prompt(cmd.Cmd):
    """Each `do_` method is a command, and its docstring is its help: the usage, two spaces, and what it does."""

    def __init__(self, debugger: Debugger, outcome: Outcome, *, is_typed: bool) -> None:
        super().__init__()
        self._debugger, self._outcome = debugger, outcome
        self.use_rawinput, self.prompt = is_typed, "(davsim) " if is_typed else ""
        self.has_failed = False

    def converse(self) -> None:
        """At a terminal, Ctrl-C abandons only the command."""
        while True:
            try:
                self.cmdloop()
                return
            except KeyboardInterrupt:
                if not self.use_rawinput:
                    raise
                say("\ninterrupted")

    def commands(self) -> list[str]:
        return [name.removeprefix("do_") for name in vars(Prompt) if name.startswith("do_")]

    def onecmd(self, line: str) -> bool:
        line = line.strip() or (self.lastcmd if self.use_rawinput else "")
        if not line or line.startswith("#"):
            return False
        if not self.use_rawinput and line != "EOF":
            say(f"(davsim) {line}")
        word, argument = (*re.sub(r"^step back\b", "back", line).split(None, 1), "")[:2]
        name = _SHORT.get(word, word)
        self.lastcmd = line if name in _REPEATED else ""
        try:
            if name not in self.commands():
                raise ArgumentError(f"there is no command {word!r}; {suggest(word, self.commands())}")
            if argument and name not in _WITH_ARGUMENTS:
                raise ArgumentError(f"{name} takes nothing after it")
            getattr(self, f"do_{name}")(argument)
        except Error as error:
            complain(f"error: {error}")
            self.has_failed = True
            return False
        return name == "quit"

    def completedefault(self, *arguments: Any) -> list[str]:
        moment = self._debugger.moment
        names = [*moment.local_tensors(), *moment.numbers(), *(array.name for array in moment.subject.arrays)]
        return [name for name in names if name.startswith(arguments[0])]

    def _report(self, stops: list[Stop]) -> None:
        for stop in stops:
            if stop.text:
                say(stop.text)
        if stops[0].reason == "end":
            say(f"the launch has ended: {self._outcome.verdict}")
        else:
            say(views.position(self._debugger.moment))

    def _repeat(self, move: Callable[[], list[Stop]], times: str) -> None:
        for _ in range(_number(times or "1", least=1)):
            before, stops = self._debugger.moment, move()
            if self._debugger.moment == before:
                break
        self._report(stops)

    def do_break(self, argument: str) -> None:
        """break [FILE:]LINE [if CONDITION]  Stop before a line"""
        place, *condition = re.split(r"\s+if\b\s*", argument, maxsplit=1)
        if condition == [""]:
            raise ArgumentError("a condition must follow `if`, as in `if block == 1`")
        say(self._debugger.break_at(self._debugger.line_named(place), *condition))

    def do_watch(self, argument: str) -> None:
        """watch NAME[INDEX]  Stop after each write to a tensor, or to a part of one"""
        say(self._debugger.watch(argument))

    def do_catch(self, _: str) -> None:
        """catch  Stop at each finding; or no longer"""
        self._debugger.catches_findings = not self._debugger.catches_findings
        say(f"{'stopping' if self._debugger.catches_findings else 'not stopping'} at findings")

    def do_breakpoints(self, _: str) -> None:
        """breakpoints  List breakpoints and watchpoints"""
        say("\n".join(map(str, self._debugger.points.values())) or "there are none")

    def do_delete(self, argument: str) -> None:
        """delete [N]  Remove one of those, or all"""
        points = self._debugger.points
        if not argument:
            points.clear()
        elif points.pop(number := _number(argument), None) is None:
            nearest = min(points, key=lambda other: abs(other - number), default=None)
            hint = f"the nearest is {points[nearest]}" if nearest else "there are none"
            raise ArgumentError(f"there is no breakpoint {number}; {hint}")

    def do_continue(self, _: str) -> None:
        """continue  Go on to the next stop, or to the end"""
        self._report(self._debugger.resume())

    def do_reverse(self, _: str) -> None:
        """reverse  Go back to the stop before, or to the start"""
        self._report(self._debugger.resume_backwards())

    def do_run(self, _: str) -> None:
        """run  Continue from the start"""
        self._debugger.restart()
        self._report(self._debugger.resume())

    def do_step(self, times: str) -> None:
        """step [N]  Run this core's line, or enter the function that it calls"""
        self._repeat(self._debugger.step, times)

    def do_next(self, times: str) -> None:
        """next [N]  Run this core's line, with the functions that it calls"""
        self._repeat(self._debugger.step_over, times)

    def do_finish(self, _: str) -> None:
        """finish  Run to the caller's next line"""
        self._report(self._debugger.step_out())

    def do_stepi(self, times: str) -> None:
        """stepi [N]  Issue one instruction"""
        self._repeat(self._debugger.step_instruction, times)
        if (row := self._debugger.moment.upcoming) is not None:
            say(f"       next: {views.instruction(self._debugger.recording, row)}")

    def do_back(self, times: str) -> None:
        """back [N]  Undo this core's last line"""
        self._repeat(self._debugger.step_back, times)

    def do_findings(self, _: str) -> None:
        """findings  List the run's findings"""
        findings = self._debugger.findings.findings
        say(views.columns([(str(i), str(found).partition("\n")[0]) for i, found in enumerate(findings, 1)], "none"))

    def do_finding(self, number: str) -> None:
        """finding [N]  Go to where a finding first happens"""
        self._report(self._debugger.go_to_finding(_number(number or "1")))

    def do_core(self, name: str) -> None:
        """core [CORE]  Look at another core, such as 3 or cube0; or list them"""
        debugger = self._debugger
        if name:
            debugger.choose_core(name)
            say(views.position(debugger.moment))
            return
        for core in debugger.cores():
            mark = "*" if core == debugger.moment.core else " "
            say(f"{mark} {views.position(debugger.seen_from(core)).splitlines()[0]}")

    def do_block(self, number: str) -> None:
        """block N  Go to a block's first line"""
        self._report(self._debugger.go_to_block(_number(number)))

    def do_print(self, argument: str) -> None:
        """print EXPRESSION  Show a tensor, elements of one, a variable, or what follows from them"""
        expression = Expression(argument)
        value = expression.value(self._debugger.moment)
        # A slice that is spelt out is shown in full.
        say(f"{expression.text} = {as_text(value, value.size if re.search(r':[^],]', argument) else _SHOWN_ELEMENTS)}")

    def do_operands(self, _: str) -> None:
        """operands  Show this line's operands before and after it"""
        say(self._debugger.operands())

    def do_tensors(self, _: str) -> None:
        """tensors  List the tensors and arrays, with their types and addresses"""
        moment = self._debugger.moment
        tensors = [*moment.local_tensors().values(), *moment.subject.arrays]
        say(views.columns([(item.name, views.home(self._debugger.recording, item)) for item in tensors], "none"))

    def do_locals(self, _: str) -> None:
        """locals  Show the scalar variables"""
        variables = self._debugger.moment.variables
        say(views.columns([(name, as_text(value, _SHOWN_ELEMENTS)) for name, value in variables.items()], "none"))

    def do_queues(self, _: str) -> None:
        """queues  Show what waits in each pipe of this core"""
        say(views.columns(views.queues(self._debugger.moment), "no pipe holds an instruction"))

    def do_flags(self, _: str) -> None:
        """flags  Show this core's raised flags"""
        say(views.columns(views.flags(self._debugger.moment), "no flag is raised"))

    def do_where(self, _: str) -> None:
        """where  Show the calls that lead here"""
        chain = self._debugger.moment.chain
        say(views.position(self._debugger.moment).splitlines()[0])
        say(views.columns([(f"  {Line(*frame[:2])}", f"in {frame.function}") for frame in reversed(chain)], ""))

    def do_list(self, _: str) -> None:
        """list  Show the source around this line"""
        file, line, *_rest = self._debugger.moment.chain[-1]
        lines = self._debugger.recording.sources.get(file, "").split("\n")
        for number in range(max(line - _LISTED_LINES, 1), min(line + _LISTED_LINES, len(lines)) + 1):
            say(f"{'>' if number == line else ' '}{number:>4}  {lines[number - 1].rstrip()}")

    def do_help(self, arg: str) -> None:
        """help [COMMAND]  List the commands"""
        name = _SHORT.get(arg, arg)
        if arg and name not in self.commands():
            raise ArgumentError(f"there is no command {arg!r}; {suggest(arg, self.commands())}")
        parts = [getattr(self, f"do_{name}").__doc__.partition("  ") for name in ([name] if arg else self.commands())]
        say(views.columns([(usage, text) for usage, _, text in parts], ""))

    def do_quit(self, _: str) -> None:
        """quit  Leave"""


def _number(text: str, least: int = 0) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) < least:
        raise ArgumentError(f"{text!r} is not a whole number from {least} up")
    return int(text)
