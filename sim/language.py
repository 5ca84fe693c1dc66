"""A way to write kernels. `BuildRules` says how they are built, and this adds what happens when they run."""

from collections.abc import Mapping
from types import MappingProxyType

from davsim.frontend.language import BuildRules
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.sites import Site
from davsim.sim.services import Service
from davsim.traces.recording import Recording


class Language(BuildRules):
    """The defaults describe plain CCE C. Checks, timing and reports see a language only through the recording."""

    conventions: Conventions = Conventions()
    services: Mapping[str, Service] = MappingProxyType({})
    """What its headers can ask for with `davsim_request("name", ...)`. They come before the common ones."""

    def describe(self, site: Site) -> Site:
        """The site, with the traits that follow from its frames in the language's library."""
        return site

    def finish(self, recording: Recording, *, auto_sync: bool) -> Recording:
        """Its passes over the recording of one launch, ahead of the checks.

        They may add findings and notes. If `auto_sync` is on, they may insert rows that are marked AUTOMATIC.
        """
        return recording
