"""Which of Ascend C's high-level calls a recording went through. Their instructions are davsim's own choice."""

import re

import numpy as np

from davsim.isa.model.sites import Site
from davsim.traces.recording import Recording

_LAYER = re.compile(r"/include/ascendc/(?:high_level/|(?:lib|adv_api)/(matmul)?)")


def _call(site: Site) -> str | None:
    """The outermost one. All the methods of Matmul count as one call."""
    for frame in reversed(site.frames):
        if frame.library and (found := _LAYER.search(frame.file)):
            return "Matmul" if found[1] else frame.function.partition("<")[0]
    return None


def implementation_notes(recording: Recording) -> list[str]:
    """What to tell a reader of the recording's cycles: nothing, unless such a call ran."""
    calls = {number: name for number, site in enumerate(recording.sites) if (name := _call(site))}
    if not calls:
        return []
    ran = np.bincount(recording.rows["site"], minlength=len(recording.sites))
    names = ", ".join(sorted({name for number, name in calls.items() if ran[number]}))
    return [f"cycles inside high-level calls ({names}) are those of davsim's implementation, not the vendor's"] * bool(
        names
    )
