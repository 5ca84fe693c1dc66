"""The two calls of each aclnn function of some projects, whether it is generated or written by hand."""

import struct
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from davsim.hosts.acl.misuse import Code, RefusalError
from davsim.hosts.acl.operators.generated import plan_call
from davsim.hosts.acl.operators.plans import Plan
from davsim.hosts.acl.operators.written import Requests
from davsim.hosts.acl.runtime import Runtime
from davsim.hosts.op_api.build import ApiBuild, ApiBuilder
from davsim.hosts.op_api.catalog import Catalog, Function, Generated, Written
from davsim.hosts.op_api.channel import Channel, Returned
from davsim.hosts.op_api.entries import FIRST_CALL, WHOLE_COUNT, Kind, places
from davsim.hosts.op_api.folders import Folder
from davsim.hosts.op_host.calling import HostError, failure


def real_of(word: int) -> float:
    """From the bits in which it travels."""
    return float(struct.unpack("d", struct.pack("q", word))[0])


class Functions:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._builders: dict[Folder, ApiBuilder] = {}
        self._programs: dict[Path, tuple[ApiBuild, Channel]] = {}
        """By the file that has the function."""

    def first_call(self, runtime: Runtime, function: Function, arguments: Sequence[Any]) -> Plan:
        """Each argument is a view, an array, a list of those, a text or None; or for a number, its word."""
        if isinstance(function, Generated):
            plan = _plan_generated(runtime, function, arguments)
            plan.reported_bytes = plan.workspace_bytes
            return plan
        runtime.contexts.required()
        kinds = function.kinds
        if Kind.OTHER_POINTER in kinds:
            declaration = function.folder.written[function.name][1][kinds.index(Kind.OTHER_POINTER)]
            raise runtime.not_modelled(f"the parameter `{declaration}`")
        placed = list(zip(places(kinds), arguments, strict=False))
        wholes = [value for place, value in placed if place < WHOLE_COUNT]
        reals = [value for place, value in placed if place >= WHOLE_COUNT]
        returned = self._call(runtime, function, function.name + FIRST_CALL, wholes, reals)
        if not isinstance(returned.executor, Plan):
            raise runtime.misuse.refuse("bad-operand", "succeeds without an executor", fix="call ReleaseTo(executor)")
        returned.executor.reported_bytes = returned.workspace_bytes
        return returned.executor

    def second_call(
        self, runtime: Runtime, function: Function, plan: Plan, workspace: int, size_bytes: int, stream: int
    ) -> None:
        if isinstance(function, Written):
            self._call(runtime, function, function.name, [workspace, size_bytes, plan, stream], [])
        elif plan.operator == function.operator_name:
            plan.submit(workspace, size_bytes, stream)
        else:
            what = f"is given an executor of {plan.operator or 'another operator'}"
            raise runtime.misuse.refuse("bad-operand", what, code=Code.ACLNN_INVALID)

    def _program(self, function: Written) -> tuple[ApiBuild, Channel]:
        folder = function.folder
        if function.file not in self._programs:
            folder.refuse_other_devices(function.name)
            if folder not in self._builders:
                self._builders[folder] = ApiBuilder(folder, self._catalog)
            build = self._builders[folder].build(function.file)
            self._programs[function.file] = build, Channel(build.executable, folder.settings.machine)
        return self._programs[function.file]

    def _call(self, runtime: Runtime, function: Written, name: str, wholes: list[Any], reals: list[int]) -> Returned:
        build, channel = self._program(function)
        requests = Requests(runtime, self._catalog, function, build, partial(self.first_call, runtime))
        try:
            returned = channel.call(name, wholes, reals, requests.serve)
        except HostError as error:
            raise runtime.misuse.refuse("crash", str(error), code=Code.ACLNN_INNER) from None
        if returned.status == Code.SUCCESS:
            return returned
        if requests.refusal:
            raise RefusalError(returned.status, str(requests.refusal))
        log = "\n".join(filter(None, [*requests.complaints, returned.log]))
        raise runtime.misuse.refuse(
            "bad-operand", str(failure(f"returns {returned.status}", log)), code=returned.status
        )


def _plan_generated(runtime: Runtime, function: Generated, arguments: Sequence[Any]) -> Plan:
    operands, attrs = {}, {}
    for (role, name, c_type), value in zip(function.parameters, arguments, strict=True):
        if role != "attribute":
            operands[name] = np.array(value) if "ScalarList" in c_type and value is not None else value
        elif value is not None:
            attrs[name] = real_of(value) if c_type == "double" else bool(value & 0xFF) if c_type == "bool" else value
    return plan_call(runtime, function.operator, operands, attrs)
