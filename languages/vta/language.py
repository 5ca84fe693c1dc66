"""A stream arrives assembled, so there is nothing to build. The machine itself spells the fix for a race."""

from davsim.sim.language import Language


class VtaStreams(Language):
    name = "vta"


LANGUAGE = VtaStreams()
