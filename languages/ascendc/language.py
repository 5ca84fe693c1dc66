"""Ascend C, on davsim's own headers."""

import re
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from davsim.base.errors import Error
from davsim.frontend.language import KernelFacts
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.sites import Frame, Site, SiteTrait
from davsim.isa.model.target import Layout
from davsim.languages.ascendc import high_level, includes, kernel_types, matmul, names, requests
from davsim.languages.ascendc.calls import PLAIN_CALLS, THROUGH_TENSOR
from davsim.sim.language import Language
from davsim.traces.recording import Recording

_INCLUDES_API = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]kernel_operator\.h[">]', re.MULTILINE)
_API_FOLDER = f"{includes.KERNEL_API}/"
_QUEUE_CALLS = {"AllocTensor", "EnQue", "DeQue", "FreeTensor"}
_EVENT = "<AscendC::HardEvent::${source}_$target>(EVENT_ID$event);"


class AscendC(Language):
    name = "ascendc"
    precedence = 2
    include_dirs = (includes.INCLUDE, includes.KERNEL_API, includes.OPERATOR_API, includes.TILING_API)
    forced_headers = (includes.KERNEL_API / "kernel_operator.h",)
    address_spaces = "absent"
    library_namespaces = ("AscendC", "matmul")
    core_tests = MappingProxyType({"cube": "ASCEND_IS_AIC", "vector": "ASCEND_IS_AIV", "any": "ASCEND_IS_|g_coreType"})
    conventions = Conventions(
        flag_pair=f"AscendC::SetFlag{_EVENT} AscendC::WaitFlag{_EVENT}",
        barrier="AscendC::PipeBarrier<PIPE_$pipe>();",
        reserved_events=(6, 7),
        missing_flags=(("cube", "MTE3", "FIX"),),
        managed_registers=("mask", "padding", "ffts_base"),
        plain_calls=PLAIN_CALLS,
    )
    services = MappingProxyType(
        {
            "breach": high_level.breach,
            "check_reserved_flags": matmul.check_reserved_flags,
            "collect_waits": matmul.collect_waits,
            "cross_core_flag": kernel_types.CROSS_CORE_FLAG,
            "dump": requests.dump,
            "lacking": names.refuse_declared,
            "no_room": high_level.no_room,
            "refuse": requests.refuse,
            "rows_so_far": matmul.rows_so_far,
            "stop": requests.stop,
            "team": matmul.team,
        }
    )

    def owns(self, file: str) -> bool:
        """The headers for the host do not make a file Ascend C."""
        return file.startswith(_API_FOLDER)

    def recognises_text(self, source: bytes) -> bool:
        return _INCLUDES_API.search(source) is not None

    def stand_in(self, header: str) -> str | None:
        return includes.stand_in(header)

    def replaced_headers(self, folder: Path) -> list[str]:
        return includes.replaced_in(folder)

    def explain_missing_header(self, header: str, where: str) -> Error | None:
        return names.lacking_header(header, where)

    def explain_missing_name(self, name: str) -> str | None:
        return names.why_lacking(name)

    def other_obstacles(self, text: str) -> list[str]:
        return names.declared_calls_in(text)

    def note_statement(self, literal: str) -> str:
        return f"::AscendC::DavsimLowering::Note({literal});"

    def is_bookkeeping(self, frame: Frame) -> bool:
        """Our headers do other work than the vendor's, whose time the chip's parameters give for each call."""
        return self.owns(frame.file)

    def screens_operands(self, frame: Frame) -> bool:
        return self.owns(frame.file) and frame.function.startswith("Screen")

    def declared_layout(self, kernel: KernelFacts) -> Layout | None:
        return kernel_types.declared(kernel)

    def likely_cores(self, kernel: KernelFacts) -> str:
        return kernel_types.inferred(kernel)

    def lone_type(self, kernel: KernelFacts) -> str:
        declared = kernel_types.lone_type(kernel)
        return super().lone_type(kernel) if declared is None else declared

    def describe(self, site: Site) -> Site:
        frames = [frame for frame in site.frames if self.owns(frame.file)]
        if not frames:
            return site
        traits, functions = {*site.traits, SiteTrait.TENSOR_API}, {frame.function for frame in frames}
        if functions & _QUEUE_CALLS:
            traits.add(SiteTrait.QUEUE)
        if "InitBuffer" in functions:
            traits.add(SiteTrait.ALLOCATION)
        if frames[0] == site.frames[0]:
            traits.add(THROUGH_TENSOR)
        return replace(site, traits=frozenset(traits), high_level_call=_high_level_call(frames))

    def finish(self, recording: Recording, *, auto_sync: bool) -> Recording:
        """Adds the findings about buffers and queues, and the compiler's synchronisation."""
        from davsim.languages.ascendc.buffers.findings import buffer_findings
        from davsim.languages.ascendc.sync.automatic import with_automatic_sync

        recording.findings = [*buffer_findings(recording), *matmul.with_requests(recording)]
        return with_automatic_sync(recording) if auto_sync else recording


def _high_level_call(frames: list[Frame]) -> str:
    """The outermost one. All the methods of Matmul count as one call."""
    for frame in reversed(frames):
        header = frame.file.removeprefix(_API_FOLDER)
        if header.startswith("lib/matmul"):
            return "Matmul"
        if header.startswith("high_level/"):
            return frame.function
    return ""


LANGUAGE = AscendC()
