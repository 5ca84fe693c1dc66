"""Gives a program's `__gm__` variables their place in a device's global memory."""

import numpy as np

from davsim.base.errors import NotModelledError
from davsim.frontend import native
from davsim.frontend.program import Program
from davsim.sim.engine.memory import GlobalMemory


def map_variables(program: Program, memory: GlobalMemory) -> None:
    """All cores share a variable, and one that an earlier launch mapped keeps its contents."""
    for module in (part.module for part in program.parts.values()):
        for variable in module.gm_variables:
            if any((item.name, item.address) == (variable.name, variable.address) for item in memory):
                continue
            data = np.frombuffer(native.first_contents(module.library, variable), np.uint8).copy()
            for item in memory:
                if item.address < variable.address + len(data) and variable.address < item.address + len(item.data):
                    raise NotModelledError(
                        f"the __gm__ variables {item.name} and {variable.name} would share an address; rename one"
                    )
            memory.map_at(variable.name, variable.address, data).role = "workspace"
