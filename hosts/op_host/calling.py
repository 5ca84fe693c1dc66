"""Calls an operator's host functions. They are the user's code, so each call has a process of its own."""

import json
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

from davsim.base.arrays import Array
from davsim.base.errors import Error
from davsim.hosts.op_host.build import HostBuild
from davsim.hosts.op_host.gaps import report
from davsim.hosts.op_host.platform import platform_environment
from davsim.hosts.projects.attributes import encoded, sized
from davsim.hosts.projects.definition import Definition, Slot, type_text
from davsim.isa.model.machine import Machine

MOST_SECONDS = 10
"""The processor time that a call may take. A function that only waits gets ten times as long."""
_MOST_LOG_BYTES, _MOST_LOG_LINES = 16 << 10, 40
_STEPS = {
    "describe": "the definition",
    "types": "type inference",
    "shapes": "shape inference",
    "tiling": "the tiling function",
}
_DEVICE_READ = re.compile(r"read input (\d+)")
_CRASH_NOTE = re.compile(r"^davsim\.crash (.*)\n?", re.MULTILINE)


class HostError(Error):
    """A host function failed. The message holds its log."""


class UndefinedError(HostError):
    """It needed what no file defines."""


@dataclass(frozen=True)
class Description:
    """One tensor, as host code sees it."""

    type: int
    format: int
    shape: tuple[int, ...] = ()
    data: Array | None = None
    on_device: bool = False
    """Host code gets an address that it cannot read."""
    origin: tuple[int, tuple[int, ...]] | None = None
    """The format and the shape that it stands for, if they are not those in which it is stored."""


@dataclass(frozen=True)
class Node:
    """One call of an operator."""

    definition: Definition
    tensors: Mapping[Slot, Sequence[Description]]
    attributes: Mapping[str, Any]

    def text(self, *sides: str) -> str:
        """Such as `x=f16[33,1000] -> y=f16[33]`."""
        return " -> ".join(
            " ".join(
                f"{name}=" + ",".join(f"{type_text(item.type)}[{','.join(map(str, item.shape))}]" for item in items)
                for (own, name), items in self.tensors.items()
                if own == side and items
            )
            for side in sides
        )

    def input_names(self) -> list[str]:
        """The name of each input array, in the order in which the driver counts them."""
        return [tensor.name for tensor in self.definition.inputs for _ in self.tensors["input", tensor.name]]

    def encoded(self) -> bytes:
        definition = self.definition
        parts = [f"{definition.name} ".encode()]
        for side, declared in (("input", definition.inputs), ("output", definition.outputs)):
            parts.append(b"%d " % len(declared))
            for items in (self.tensors[side, tensor.name] for tensor in declared):
                parts.append(b"%d " % len(items))
                for item in items:
                    origin_format, origin_shape = item.origin or (item.format, item.shape)
                    shapes = (len(origin_shape), *origin_shape, len(item.shape), *item.shape)
                    numbers = (item.type, origin_format, item.format, *shapes, item.on_device, item.data is not None)
                    parts += [b"%d " % number for number in numbers]
                    if item.data is not None:
                        parts.append(sized(item.data.tobytes()))
        parts.append(b"%d " % len(definition.attributes))
        return b"".join(parts + [encoded(self.attributes[item.name], item.kind) for item in definition.attributes])


class Builder(Protocol):
    def build(self, *, other_chips: bool = False) -> HostBuild: ...


class Host:
    def __init__(self, builder: Builder, chip: Machine) -> None:
        self._builder, self._environment = builder, {**os.environ, **platform_environment(chip)}
        self.build = builder.build()

    def call(self, step: str, node: Node | None = None) -> dict[str, Any]:
        """The driver's answer, with the log under `log`."""
        try:
            return self._call(step, node)
        except UndefinedError:
            self.build = self._builder.build(other_chips=True)
        return self._call(step, node)

    def _call(self, step: str, node: Node | None) -> dict[str, Any]:
        subject = _STEPS[step]
        if node:
            sides = ("input", "output") if step == "tiling" else ("input",)
            subject += f" of {node.definition.name}({node.text(*sides)})"
        with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+b") as output:
            file = Path(scratch, "answer.json")
            try:
                status = subprocess.run(
                    [self.build.executable, step, file, str(MOST_SECONDS)],
                    input=node.encoded() if node else b"",
                    stdout=output,
                    stderr=output,
                    env=self._environment,
                    timeout=10 * MOST_SECONDS,
                    check=False,
                ).returncode
            except subprocess.TimeoutExpired:
                status = -signal.SIGXCPU
            except OSError as error:
                raise Error(f"{self.build.executable}: cannot run it: {error.strerror}") from None
            log = log_tail(output)
            answer = json.loads(file.read_bytes().decode(errors="replace")) if not status and file.exists() else None
        cause = next(iter(_CRASH_NOTE.findall(log)), "")
        if node and (read := _DEVICE_READ.fullmatch(cause)):
            name = node.input_names()[int(read[1])]
            cause = f"reads the data of {name}, which is on the device unless its definition has ValueDepend"
        lines = _CRASH_NOTE.sub("", log).strip().splitlines()
        if len(lines) > _MOST_LOG_LINES:
            lines = ["...", *lines[-_MOST_LOG_LINES:]]
        log = "\n".join(lines)
        if answer is None:
            message = str(failure(f"{subject} {cause or ending(status)}", log))
            if cause.endswith("which no file defines"):
                raise self._undefined(message)
            raise HostError(message)
        if answer.get("size", 0) > answer.get("capacity", 0):
            sizes = f"it set a size of {answer['size']:,} bytes, and the capacity is {answer['capacity']:,}"
            raise failure(f"{subject} overflowed its buffer: {sizes}", log)
        if answer.get("status"):
            code = "GRAPH_FAILED" if answer["status"] == 0xFFFFFFFF else answer["status"]
            raise failure(f"{subject} failed: it returned {code}", log)
        return {**answer, "log": log}

    def _undefined(self, message: str) -> UndefinedError:
        """Files that do not compile are the likely cause."""
        errors = {**self.build.errors, **self.build.borrowed_errors}
        return UndefinedError(f"{message}\n{report(errors)}" if errors else message)


def log_tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _MOST_LOG_BYTES, 0))
    return file.read().decode(errors="replace").strip()


def failure(message: str, log: str) -> HostError:
    if not log:
        return HostError(f"{message}, and logged nothing")
    return HostError("\n".join([f"{message}; its log:", *(f"  {line}" for line in log.split("\n"))]))


def ending(status: int) -> str:
    if status >= 0:
        return f"ended its process, with status {status}"
    if -status in (signal.SIGXCPU, signal.SIGVTALRM):
        return f"did not finish in {MOST_SECONDS} s"
    return f"crashed: {(signal.strsignal(-status) or f'signal {-status}').lower()}"
