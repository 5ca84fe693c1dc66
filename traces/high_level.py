"""Which high-level calls a recording went through. Their instructions are davsim's own choice."""

import numpy as np

from davsim.traces.recording import Recording


def implementation_notes(recording: Recording) -> list[str]:
    """What to tell a reader of the recording's cycles: nothing, unless such a call ran."""
    calls = {number: site.high_level_call for number, site in enumerate(recording.sites) if site.high_level_call}
    if not calls:
        return []
    ran = np.bincount(recording.rows["site"], minlength=len(recording.sites))
    names = ", ".join(sorted({name for number, name in calls.items() if ran[number]}))
    if not names:
        return []
    return [f"cycles inside high-level calls ({names}) are those of davsim's implementation, not the vendor's"]
