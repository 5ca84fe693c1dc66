"""What Matmul's headers need to know of a launch."""

import numpy as np

from davsim.sim.services import Request, service


@service
def team(request: Request) -> int:
    """Four times the number of the group of cores that runs this block, plus the cores in it beside the first.

    Takes the system workspace, whose messages have to arrive even with values off.
    """
    request.engine.unshield(request.arguments[0])
    slots = request.engine.cores["slot"]
    return 4 * int(slots[request.core]) + int(np.count_nonzero(slots == slots[request.core])) - 1
