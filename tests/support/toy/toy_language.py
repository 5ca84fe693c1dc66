"""A language from outside davsim: a header of five calls, with a service, a check and its own spelling of a fix."""

from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from davsim import Finding
from davsim.isa.model.conventions import Conventions
from davsim.sim.language import Language


def strip_count(request):
    request.notes.append("a core has 4 strips")
    return 4


class Strips(Language):
    name = "strips"
    include_dirs = (Path(__file__).resolve().parent / "include",)
    services = MappingProxyType({"strip_count": strip_count})
    conventions = Conventions(flag_pair="strips::hand_over(PIPE_$source, PIPE_$target, $event);", reserved_events=(0,))

    def explain_missing_name(self, name):
        return "needs a later version of strips" if name == "thrice" else None

    def describe(self, site):
        if site.call == "twice":
            return replace(site, high_level_call="twice")
        return replace(site, traits=site.traits | {f"strip_{site.call}"}) if site.call else site

    def finish(self, recording, *, auto_sync):
        def rows_with(trait):
            return [row for row, site in enumerate(recording.rows["site"]) if trait in recording.sites[site].traits]

        if not rows_with("strip_store"):
            for row in rows_with("strip_load"):
                recording.findings.append(Finding("queue", "warning", "a strip is never stored", recording.locate(row)))
        return recording


LANGUAGE = Strips()
