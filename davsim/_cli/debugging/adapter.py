"""Serves an editor over the Debug Adapter Protocol. Each core is a thread, and each request is a method."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from davsim._cases.results.outcome import Outcome
from davsim._cli.debugging.inspection import Inspection
from davsim._cli.debugging.opening import open_debugger
from davsim._cli.debugging.protocol import Channel, Json
from davsim._cli.output import Status
from davsim._cli.outputs import status_of
from davsim.base.errors import ArgumentError, Error
from davsim.sim.debug.debugger import Debugger
from davsim.sim.debug.expressions import Expression
from davsim.sim.debug.moment import Moment
from davsim.sim.debug.stops import Breakpoint, Stop, Watchpoint
from davsim.sim.debug.visits import Line

_CAPABILITIES = {
    **{
        f"supports{name}": True
        for name in (
            *("ConfigurationDoneRequest", "ConditionalBreakpoints", "HitConditionalBreakpoints", "DataBreakpoints"),
            *("StepBack", "SteppingGranularity", "EvaluateForHovers", "RestartRequest"),
        )
    },
    "exceptionBreakpointFilters": [{"filter": "findings", "label": "Findings", "default": True}],
}
_REASONS = {"watchpoint": "data breakpoint", "finding": "exception", "start": "entry"}
_MOVES: dict[str, Callable[[Debugger], list[Stop]]] = {
    "continue": Debugger.resume,
    "reverseContinue": Debugger.resume_backwards,
    "next": Debugger.step_over,
    "stepIn": Debugger.step,
    "stepOut": Debugger.step_out,
    "stepBack": Debugger.step_back,
    "restart": Debugger.restart,
}


def serve(path: Path | None, flags: dict[str, Any]) -> Status:
    """Whatever a kernel or a golden prints goes to standard error, since standard output carries the protocol."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "wb") as outgoing, os.fdopen(os.dup(0), "rb") as incoming:
        os.dup2(2, 1)
        try:
            Adapter(Channel(incoming, outgoing), path, flags).serve()
        finally:
            sys.stdout.flush()
            os.dup2(outgoing.fileno(), 1)
    return Status.PASSED


class Adapter:
    def __init__(self, channel: Channel, path: Path | None, flags: dict[str, Any]) -> None:
        self._channel, self._path, self._flags = channel, path, flags
        self._opened: tuple[Debugger, Outcome] | None = None
        self._stops_on_entry = False
        self._inspection = Inspection()
        self._frames: list[Moment] = []
        """By id, from 1. They last until the next move."""
        self._events: list[tuple[str, Json]] = []
        """Those that follow the response to the request in hand."""

    @property
    def _debugger(self) -> Debugger:
        if self._opened is None:
            raise ArgumentError("nothing has been launched yet")
        return self._opened[0]

    def serve(self) -> None:
        for request in self._channel.requests():
            command = str(request.get("command"))
            try:
                self._channel.respond(request, self._handle(command, request.get("arguments") or {}))
            except Error as error:
                self._channel.respond(request, error=str(error))
            except (LookupError, TypeError, AttributeError) as error:
                self._channel.respond(request, error=f"the arguments of {command} do not fit: {error!r}")
            while self._events:
                self._channel.tell(*self._events.pop(0))
            if command == "disconnect":
                return

    def _handle(self, command: str, arguments: Json) -> Json | None:
        if command in _MOVES:
            return self._move(command, arguments)
        method = getattr(self, "_on_" + re.sub("[A-Z]", lambda found: f"_{found[0].lower()}", command), None)
        if method is None:
            raise ArgumentError(f"davsim does not support the request {command!r}")
        body: Json | None = method(arguments)
        return body

    def _say(self, text: str) -> None:
        self._events.append(("output", {"category": "console", "output": f"{text}\n"}))

    def _move(self, command: str, arguments: Json) -> Json:
        debugger, move = self._debugger, _MOVES[command]
        if command in ("next", "stepIn", "stepOut", "stepBack"):
            debugger.moment = debugger.seen_from(self._core(arguments))
        if command in ("next", "stepIn") and arguments.get("granularity") == "instruction":
            move = Debugger.step_instruction
        self._report(move(debugger))
        return {"allThreadsContinued": True} if command == "continue" else {}

    def _report(self, stops: list[Stop]) -> None:
        assert self._opened
        self._inspection, self._frames = Inspection(), []
        first, outcome = stops[0], self._opened[1]
        if first.reason == "end":
            self._say(str(outcome))
            self._events += [("exited", {"exitCode": int(status_of([outcome]))}), ("terminated", {})]
            return
        for stop in stops:
            if stop.text:
                self._say(stop.text)
        body = {"reason": _REASONS.get(first.reason, first.reason), "threadId": first.moment.core + 1}
        body |= {"allThreadsStopped": True, "hitBreakpointIds": [stop.number for stop in stops if stop.number]}
        self._events.append(("stopped", body | {"text": first.text}))

    def _core(self, arguments: Json) -> int:
        cores, thread = self._debugger.cores(), arguments["threadId"]
        if thread - 1 not in cores:
            nearest = min(cores, key=lambda core: abs(core + 1 - thread)) + 1
            raise ArgumentError(f"there is no thread {thread}; the nearest is {nearest}")
        return int(thread) - 1

    def _frame(self, arguments: Json) -> Moment:
        number = arguments.get("frameId")
        if number is not None and not 1 <= number <= len(self._frames):
            raise ArgumentError(f"there is no frame {number} at this stop")
        return self._debugger.moment if number is None else self._frames[number - 1]

    def _on_initialize(self, arguments: Json) -> Json:
        if arguments.get("linesStartAt1") is False or arguments.get("pathFormat", "path") != "path":
            raise ArgumentError("davsim counts lines from 1 and takes plain paths")
        return _CAPABILITIES

    def _on_launch(self, arguments: Json) -> None:
        path = arguments.get("program") or self._path
        if path is None:
            raise ArgumentError('name the case in the launch configuration, as in "program": "add/case.toml"')
        self._on_disconnect({})
        self._opened = open_debugger(Path(path), self._flags)
        self._stops_on_entry = bool(arguments.get("stopOnEntry"))
        self._events.append(("initialized", {}))

    def _on_configuration_done(self, _: Json) -> None:
        self._report(self._debugger.restart() if self._stops_on_entry else self._debugger.resume())

    def _on_disconnect(self, _: Json) -> None:
        if self._opened:
            self._opened[0].close()

    def _on_pause(self, _: Json) -> None:
        """Requests are served one at a time, so nothing is running."""

    def _on_set_breakpoints(self, arguments: Json) -> Json:
        debugger, wanted = self._debugger, arguments.get("breakpoints", [])
        try:
            file = debugger.subject.visits.file_named(arguments["source"]["path"])
        except ArgumentError as error:
            return {"breakpoints": [{"verified": False, "message": str(error)} for _ in wanted]}
        for number, point in list(debugger.points.items()):
            if isinstance(point, Breakpoint) and point.line.file == file:
                del debugger.points[number]
        return {"breakpoints": [self._break_at(Line(file, item["line"]), item) for item in wanted]}

    def _break_at(self, line: Line, wanted: Json) -> Json:
        """As editors expect, a breakpoint moves to a line that can have one."""
        conditions = [f"({wanted['condition']})"] if wanted.get("condition") else []
        if hits := wanted.get("hitCondition", "").strip():
            conditions.append(f"hit == {hits}" if hits[0].isdigit() else f"hit {hits}")
        try:
            visits = self._debugger.subject.visits
            nearest = line if len(visits.passes(line)) else visits.nearest(line)
            if nearest is None:
                raise ArgumentError("no line of this file issues an instruction in this run")
            point = self._debugger.break_at(nearest, " && ".join(conditions))
        except ArgumentError as error:
            return {"verified": False, "message": str(error)}
        return {"verified": True, "id": point.number, "line": nearest.number}

    def _on_set_exception_breakpoints(self, arguments: Json) -> None:
        self._debugger.catches_findings = "findings" in arguments["filters"]

    def _on_data_breakpoint_info(self, arguments: Json) -> Json:
        text = self._inspection.expression_of(arguments.get("variablesReference"), arguments["name"])
        try:
            Expression(text).elements(self._frame(arguments))
        except ArgumentError as error:
            return {"dataId": None, "description": str(error)}
        return {"dataId": text, "description": text, "accessTypes": ["write"]}

    def _on_set_data_breakpoints(self, arguments: Json) -> Json:
        debugger, answers = self._debugger, list[Json]()
        debugger.points = {at: point for at, point in debugger.points.items() if not isinstance(point, Watchpoint)}
        for wanted in arguments["breakpoints"]:
            try:
                answers.append({"verified": True, "id": debugger.watch(wanted["dataId"]).number})
            except ArgumentError as error:
                answers.append({"verified": False, "message": str(error)})
        return {"breakpoints": answers}

    def _on_threads(self, _: Json) -> Json:
        cores = self._debugger.cores() if self._opened else []
        return {
            "threads": [{"id": core + 1, "name": str(self._debugger.recording.machine.cores[core])} for core in cores]
        }

    def _on_stack_trace(self, arguments: Json) -> Json:
        moment, frames = self._debugger.seen_from(self._core(arguments)), []
        for depth in range(len(moment.chain), 0, -1):
            frame = moment.chain[depth - 1]
            self._frames.append(replace(moment, depth=depth))
            name = frame.function + (" (finished)" if moment.upcoming is None else "")
            source = {"name": Path(frame.file).name, "path": frame.file}
            frames.append({"id": len(self._frames), "name": name, "source": source, "line": frame.line, "column": 1})
        start = arguments.get("startFrame", 0)
        return {"stackFrames": frames[start:][: arguments.get("levels") or None], "totalFrames": len(frames)}

    def _on_scopes(self, arguments: Json) -> Json:
        return {"scopes": self._inspection.scopes(self._frame(arguments))}

    def _on_variables(self, arguments: Json) -> Json:
        start, count = arguments.get("start", 0), arguments.get("count", 0)
        return {"variables": self._inspection.children(arguments["variablesReference"], start, count)}

    def _on_evaluate(self, arguments: Json) -> Json:
        expression = Expression(arguments["expression"])
        shown = self._inspection.value(expression.text, expression.value(self._frame(arguments)))
        return {"result": shown["value"], **{key: item for key, item in shown.items() if key not in ("name", "value")}}
