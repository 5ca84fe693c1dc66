"""Tells a name of Ascend C that our headers lack from a user's own mistake."""

import re
from functools import cache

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
_UNKNOWN = re.compile(
    r"(?:use of undeclared identifier|unknown type name|no (?:member|type|template) named) '(?:AscendC::)?(\w+)'"
)


@cache
def _declared() -> frozenset[str]:
    """More than is declared: every word of our headers' code."""
    code = "".join(path.read_text() for path in KERNEL_API.rglob("*.h"))
    return frozenset(re.findall(r"\w+", re.sub(r'//.*|"[^"\n]*"|\bDavsimLowering::\w+', "", code)))


def lacking_name(message: str) -> tuple[str, str] | None:
    """The name that one of clang's errors is about and why it is not there, unless the fault is the user's."""
    found = _UNKNOWN.match(message)
    if found is None or found[1] not in _REASONS or found[1] in _declared():
        return None
    return found[1], _REASONS[found[1]]
