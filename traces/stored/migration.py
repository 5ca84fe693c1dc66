"""Brings the description of a version 1 trace up to version 2.

Version 1 stored a language's name and its headers' paths, and its readers drew their conclusions from those. This draws
the same ones. It describes files that exist, so it must not follow later changes to a language.
"""

import re
from typing import Any

_ALL_MANAGED = ["mask", "padding", "ffts_base"]
_EVENT = "<AscendC::HardEvent::${source}_$target>(EVENT_ID$event);"
_CONVENTIONS: dict[str, dict[str, Any]] = {
    "cce": {},
    "pto": {"managed_registers": ["mask", "ffts_base"]},
    "ascendc": {
        "flag_pair": f"AscendC::SetFlag{_EVENT} AscendC::WaitFlag{_EVENT}",
        "barrier": "AscendC::PipeBarrier<PIPE_$pipe>();",
        "reserved_events": [6, 7],
        "missing_flags": [["cube", "MTE3", "FIX"]],
        "managed_registers": _ALL_MANAGED,
    },
}
_HIGH_LEVEL = re.compile(r"/include/ascendc/(?:high_level/|(?:lib|adv_api)/(matmul)?)")


def from_version_1(description: dict[str, Any]) -> dict[str, Any]:
    return description | {
        "sites": [_site(site) for site in description["sites"]],
        "launches": [_launch(launch) for launch in description["launches"]],
        "is_vendor_dump": any(launch.get("language") == "dump" for launch in description["launches"]),
    }


def _launch(launch: dict[str, Any]) -> dict[str, Any]:
    language = launch.get("language", "cce")
    conventions = _CONVENTIONS.get(language, {"managed_registers": _ALL_MANAGED})
    return launch | {"language": "" if language == "dump" else language, "conventions": conventions}


def _site(site: dict[str, Any]) -> dict[str, Any]:
    feeds = set(site.get("feeds", ()))
    traits = feeds & {"literal", "outlined"}
    in_library = [(file, function) for file, _, function, library in site["frames"] if library]
    in_api = {function for file, function in in_library if "/include/ascendc/" in file}
    if in_api:
        traits.add("tensor_api")
    if in_api & {"AllocTensor", "EnQue", "DeQue", "FreeTensor"}:
        traits.add("queue")
    if "InitBuffer" in in_api:
        traits.add("allocation")
    outermost = ""
    for file, function in in_library:
        if found := _HIGH_LEVEL.search(file):
            outermost = "Matmul" if found[1] else function.partition("<")[0]
    return site | {"feeds": sorted(feeds - traits), "traits": sorted(traits), "high_level_call": outermost}
