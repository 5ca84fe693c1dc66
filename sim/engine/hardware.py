"""The state of a chip that outlasts a launch."""

import numpy as np

from davsim.isa.model.machine import Machine
from davsim.sim.engine.memory import GlobalMemory, LocalMemory
from davsim.sim.engine.state import GATE, GATES


class Hardware:
    """Global memory, and each core's registers, gates and raised flags."""

    def __init__(self, machine: Machine, memory: GlobalMemory | None = None) -> None:
        self.machine = machine
        self.memory = memory or GlobalMemory()
        self.registers = np.tile(np.array([*machine.registers, 0], np.int64), (len(machine.cores), 1))
        self.gates = np.zeros((len(machine.cores), GATES), GATE)
        self.raised: list[tuple[int, int]] = []
        """Cores and queues."""
        self.kept: dict[int, LocalMemory] = {}
        """By core, on a machine whose buffers keep their contents from one launch to the next."""
