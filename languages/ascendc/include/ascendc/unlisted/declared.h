// Unlisted: calls that are only declared
//
// They take any arguments, so code that merely holds them compiles. A run that reaches one ends with an error.
#pragma once

namespace AscendC {

namespace DavsimLowering {

// Any other function of the same name wins, since it needs no such conversion.
struct AnyArgument {
    template <typename... Parts> constexpr AnyArgument(const Parts&...) {}
};
using Address = uint8_t*;
struct AnyResult {
    template <typename T, std::enable_if_t<std::is_scalar_v<T>, int> = 0> operator T() const { return {}; }
};

// languages/ascendc/names.py finds these three by name among a program's call chains, and has the words for each.
DAVSIM_INLINE void OnlyOnOtherChips() { davsim_request("lacking"); }
DAVSIM_INLINE void OnlyDeclared() { davsim_request("lacking"); }
DAVSIM_INLINE void NeedsOtherDevices() { davsim_request("lacking"); }

}  // namespace DavsimLowering

#define ASCENDC_TWO_ARGUMENTS DavsimLowering::AnyArgument = {}, DavsimLowering::AnyArgument = {}
#define ASCENDC_REFUSED_FORM(Result, Name, Reason, ...)                                                   \
    template <__VA_ARGS__>                                                                                \
    DAVSIM_INLINE Result Name(ASCENDC_TWO_ARGUMENTS, ASCENDC_TWO_ARGUMENTS, ASCENDC_TWO_ARGUMENTS, ...) { \
        DavsimLowering::Reason();                                                                         \
        return Result();                                                                                  \
    }
// Template arguments may be types, values, or one or two types and then values.
#define ASCENDC_REFUSED(Result, Name, Reason)                       \
    ASCENDC_REFUSED_FORM(Result, Name, Reason, typename...)         \
    ASCENDC_REFUSED_FORM(Result, Name, Reason, auto, auto...)       \
    ASCENDC_REFUSED_FORM(Result, Name, Reason, typename, auto, auto...) \
    ASCENDC_REFUSED_FORM(Result, Name, Reason, typename, typename, auto, auto...)

#define ASCENDC_DECLARED(Result, Name) ASCENDC_REFUSED(Result, Name, OnlyDeclared)

/// CheckLocalMemoryIA, LoadImageToLocal, SetAippFunctions, HSetFlag, HWaitFlag, Nop: only declared
ASCENDC_DECLARED(void, CheckLocalMemoryIA) ASCENDC_DECLARED(void, LoadImageToLocal) ASCENDC_DECLARED(void, Nop)
ASCENDC_DECLARED(void, SetAippFunctions) ASCENDC_DECLARED(void, HSetFlag) ASCENDC_DECLARED(void, HWaitFlag)

#define ASCENDC_ELSEWHERE(Name) ASCENDC_REFUSED(DavsimLowering::AnyResult, Name, OnlyOnOtherChips)
#define ASCENDC_FOUR_ELSEWHERE(A, B, C, D) ASCENDC_ELSEWHERE(A) ASCENDC_ELSEWHERE(B) ASCENDC_ELSEWHERE(C) ASCENDC_ELSEWHERE(D)
// Arithmetic.
ASCENDC_FOUR_ELSEWHERE(AbsSub, ExpSub, FusedAbsSub, FusedExpSub)
ASCENDC_FOUR_ELSEWHERE(Ands, Ors, Subs, Divs)
ASCENDC_FOUR_ELSEWHERE(Mull, MulsCast, FusedMulsCast, Fma)
ASCENDC_FOUR_ELSEWHERE(Neg, Prelu, Truncate, Rint)
ASCENDC_FOUR_ELSEWHERE(Clamp, Hypot, SinCos, PhiloxRandom)
ASCENDC_FOUR_ELSEWHERE(BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor)
ASCENDC_FOUR_ELSEWHERE(LogicalAnd, LogicalNot, LogicalOr, LogicalXor)
ASCENDC_FOUR_ELSEWHERE(LogicalAnds, LogicalOrs, Where, VectorPadding)
ASCENDC_FOUR_ELSEWHERE(IsFinite, IsInf, IsNan, GetUintDivMagicAndShift)
ASCENDC_FOUR_ELSEWHERE(Quantize, Dequantize, AntiQuantize, GetBroadcastTilingInfo)
// Rearranging and sorting.
ASCENDC_FOUR_ELSEWHERE(Interleave, DeInterleave, Scatter, DataCopyL1ToUB)
ASCENDC_FOUR_ELSEWHERE(MrgSort4, RpSort16, ProposalConcat, ProposalExtract)
// The cube unit. `Gemm` and `Conv2D` are left out, since libraries have namespaces and classes of those names.
ASCENDC_FOUR_ELSEWHERE(MmadMx, BroadCastVecToMM, LoadDataUnzip, LoadUnzipIndex)
ASCENDC_FOUR_ELSEWHERE(LoadDataWithStride, SetLoadDataRepeatWithStride, SetFixPipeAddr, SetFixPipeClipRelu)
// Registers and state.
ASCENDC_FOUR_ELSEWHERE(GetSpr, ClearSpr, ResetCtrlSpr, NdDmaDci)
ASCENDC_FOUR_ELSEWHERE(SetLoopModePara, ResetLoopModePara, SetSaturationStrategy, GetSaturationStrategy)
ASCENDC_FOUR_ELSEWHERE(AllocMutexID, ReleaseMutexID, GetRuntimeUBSize, GetSsbufBaseAddr)
ASCENDC_FOUR_ELSEWHERE(AtomicAdd, AtomicMax, AtomicMin, AtomicCas)
ASCENDC_ELSEWHERE(AtomicExch) ASCENDC_ELSEWHERE(MarkStamp)
#undef ASCENDC_FOUR_ELSEWHERE
#undef ASCENDC_ELSEWHERE

}  // namespace AscendC
