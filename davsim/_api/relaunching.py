"""A kernel whose results can launch it again, as the default tolerance and the check of estimates need."""

from dataclasses import replace
from typing import Any

from davsim._api.arguments import bind
from davsim._api.kernel import Kernel
from davsim._api.result import Result
from davsim._api.tiling import with_tiling
from davsim.isa.davinci.saturation import initial_registers
from davsim.sim.limits import Limits
from davsim.sim.memory import GlobalMemory
from davsim.sim.precision.relaunches import Relaunches


class Relaunchable(Kernel):
    def __init__(self, kernel: Kernel) -> None:
        vars(self).update(vars(kernel))

    def run(self, *args: Any, **options: Any) -> Result:
        result = super().run(*args, **options)
        if result.precision is None:
            return result
        program = self._for_key(options.get("tiling_key")) if self._for_key else self._program
        # Addresses follow from the arguments alone, so these are the ones that the launch had.
        arguments = with_tiling(program, args, options.get("tiling"))
        bound = bind(self.name, program.main.kernel.parameters, arguments, GlobalMemory())
        # Other data may keep a loop going for ever.
        limits = replace(options.get("limits") or Limits(), instructions=4 * len(result.trace) + 10_000)
        result.precision._relaunches = Relaunches(
            machine=self._machine,
            registers=initial_registers(bool(options.get("saturate"))),
            program=program,
            arguments=bound.words,
            block_dim=int(options.get("block_dim", 1)),
            limits=limits,
            before=result.precision._before,
        )
        return result
