"""Tells a name or a header of Ascend C that davsim lacks from a user's own mistake."""

import re
from functools import cache

from davsim.base.errors import Error
from davsim.frontend.source.diagnostics import UnknownNamesError, architecture_advice
from davsim.languages.ascendc.includes import KERNEL_API

_ON_A2 = """
AllGather AllReduce AlltoAll CheckLocalMemoryIA CheckLocalMemoryIAParam Conv3D Conv3DBackpropFilter Conv3DBackpropInput
CreateCubeResGroup CubeResGroupHandle GetHcclContext Hccl HcclHandle KfcWorkspace LoadData3DParamsV1 LoadImageToLocal
LoadImageToLocalParams MakeTensorTrait ReduceScatter SetAippFunctions SetHcclContext
"""
_ELSEWHERE = """
AbsSub AllocMutexID Ands AntiQuantize AtomicAdd AtomicCas AtomicExch AtomicMax AtomicMin BitwiseAnd BitwiseNot
BitwiseOr BitwiseXor BroadCastVecToMM Clamp ClearSpr Conv2D DeInterleave Dequantize Divs Dn2NzParams ExpSub
FixpipeParamsArch3510 Fma Gemm GetRuntimeUBSize GetSpr GetSsbufBaseAddr GetVecLen Hypot Interleave IsFinite IsInf IsNan
LoadData2DParamsV2 LoadDataUnzip LoadDataWithStride LoadUnzipIndex LogicalAnd LogicalAnds LogicalNot LogicalOr
LogicalOrs LogicalXor MarkStamp MicroAPI MmadMx MrgSort4 Mull MulsCast Mutex NdDmaDci Neg NumericLimits Ors
PhiloxRandom Prelu ProposalConcat ProposalExtract Quantize Reg ReleaseMutexID ResetCtrlSpr ResetLoopModePara Rint
RpSort16 Scatter SetFixPipeAddr SetFixPipeClipRelu SetLoadDataRepeatWithStride SetLoopModePara Simt SinCos Subs Truncate
VectorPadding Where asc_vf_call
"""
_REASONS = {
    **dict.fromkeys(_ON_A2.split(), "is part of Ascend C, but davsim does not model it"),
    **dict.fromkeys(_ELSEWHERE.split(), "is part of Ascend C for other chips, not for A2 and A3"),
}
_OTHER_LIBRARIES = {
    "atvoss": "the vendor's operator templates, which davsim does not bundle; give their folder with -I",
}


@cache
def _declared() -> frozenset[str]:
    """More than is declared: every word of our headers' code."""
    code = "".join(path.read_text() for path in KERNEL_API.rglob("*.h"))
    return frozenset(re.findall(r"\w+", re.sub(r'//.*|"[^"\n]*"|\bDavsimLowering::\w+', "", code)))


def why_lacking(name: str) -> str | None:
    return _REASONS[name] if name in _REASONS and name not in _declared() else None


def lacking_header(header: str, where: str) -> Error | None:
    found = re.match(r"(c_api|simt_api|tensor_api|atvoss)/", header)
    if found is None:
        return None
    library = _OTHER_LIBRARIES.get(found[1]) or f"Ascend C for a later architecture (A5); {architecture_advice()}"
    return UnknownNamesError(f"{where}: {header} is part of {library}")
