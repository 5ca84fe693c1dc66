"""Ascend C's C API, on davsim's own headers. A file that also includes the C++ API belongs to that language."""

import re
from pathlib import Path
from types import MappingProxyType

from davsim.frontend.language import KernelFacts
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.sites import Frame
from davsim.languages.ascendc.requests import refuse
from davsim.languages.c_api import arrays
from davsim.sim.language import Language

_INCLUDE = Path(__file__).resolve().parent / "include"
_INCLUDES_API = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]c_api/asc_simd\.h[">]', re.MULTILINE)
_VENDOR_PART = re.compile(
    r"c_api/(?:(atomic|cache_ctrl|misc|sync|sys_var|(?:cube|vector)_datamove|(?:cube|scalar|vector)_compute)/\1"
    r"|utils_intf|utils/(?:enum|union))\.h"
)
_OF_THE_950 = re.compile(
    r"asc_\w*(?:_sat|_v[2-4]|e\dm\d|hif8|4x2|_mx|intlv|histogram|_loop|_spr|dn2nz|l2_cache_mode|l0c2ub|l12ub|ub2l1)\w*"
    r"|asc_(?:(?:load|store)(?:un)?align|atomic_|create_|update_|ndim_|set_ndim_|sync_intra_|unpack_|reduce_)\w*"
    r"|asc_(?:load|store|lock|unlock|mem_bar|arange|scatter|get_vf_len|duplicate_scalar)"
    r"|vector_(?:bool|half|float|bfloat16_t|u?int(?:8|16|32|64)_t)"
)
"""Families of names, so a few rare ones are taken for slips."""
_NAMES_CUBE = re.compile(r"\b__c(?:buf|a|b|c)__\b")
_FLAG = "(PIPE_$source, PIPE_$target, EVENT_ID$event);"


class CApi(Language):
    name = "c_api"
    include_dirs = (_INCLUDE,)
    forced_headers = (_INCLUDE / "c_api/asc_simd.h",)
    rewrites = arrays.REWRITES
    core_tests = MappingProxyType({"cube": "ASC_IS_AIC", "vector": "ASC_IS_AIV", "any": "ASC_IS_"})
    conventions = Conventions(
        flag_pair=f"asc_sync_notify{_FLAG} asc_sync_wait{_FLAG}",
        barrier="asc_sync_pipe(PIPE_$pipe);",
        managed_registers=("ffts_base",),
    )
    services = MappingProxyType({"refuse": refuse})

    def recognises_text(self, source: bytes) -> bool:
        return _INCLUDES_API.search(source) is not None

    def stand_in(self, header: str) -> str | None:
        return "#include <c_api/asc_simd.h>\n" if _VENDOR_PART.fullmatch(header) else None

    def explain_missing_name(self, name: str) -> str | None:
        return "is part of the C API for other chips, not for A2 and A3" if _OF_THE_950.fullmatch(name) else None

    def is_bookkeeping(self, frame: Frame) -> bool:
        """The vendor's compiler places arrays before the kernel runs."""
        return frame.file.endswith("/c_api/parts/arrays.h")

    def likely_cores(self, kernel: KernelFacts) -> str:
        """Each kind of core skips the other's calls, so either could compile the kernel."""
        if not _NAMES_CUBE.search(kernel.text) or not kernel.pipes("cube") & {"M", "MTE1", "MTE2", "FIX"}:
            return "vector"
        return "mix" if kernel.pipes("vector") & {"V", "MTE2", "MTE3"} else "cube"


LANGUAGE = CApi()
