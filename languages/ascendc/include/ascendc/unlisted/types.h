// Unlisted: enumerations and plain structures
#pragma once

/// fp8_e4m3fn_t, fp8_e5m2_t, fp8_e8m0_t, fp4x2_e2m1_t, fp4x2_e1m2_t: later chips' types, which are bytes here
using fp8_e4m3fn_t = uint8_t;
using fp8_e5m2_t = uint8_t;
using fp8_e8m0_t = uint8_t;
using fp4x2_e2m1_t = uint8_t;
using fp4x2_e1m2_t = uint8_t;

struct OpSystemRunCfg { uint64_t l2Cacheoffset; };

namespace AscendC {

using ::fp8_e8m0_t;
struct mx_fp8_e4m3_t {};
struct mx_fp8_e5m2_t {};
struct mx_fp8_e8m0_t {};
using MutexID = uint8_t;
using TBufId = uint8_t;
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;
constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

union NotNumUnion { float f; uint32_t i; };
union HalfUnion { half f; uint16_t i; };

enum class AippInputFormat : uint8_t { YUV420SP_U8, XRGB8888_U8, RGB888_U8 = 4, YUV400_U8 = 9 };
enum class BinaryScalarOp : uint8_t { ADDS, MULS, MAXS, MINS, SUBS, DIVS, ANDS, ORS };
enum class CLAMPMODE { CLAMP_MAX, CLAMP_MIN };
enum class ClipReluMode { NOCLIP_RELU, CLIP_RELU };
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };
enum class LoopMode : uint8_t { MODE_NM, MODE_MN, MODE_KM, MODE_KN };
enum class MemoryT : uint8_t { L1, L0A, L0B, L0C, UB, BIAS };
enum class OverrideStrategy : uint8_t { USE_API, USE_GLOBAL };
enum class PaddingMode : uint8_t { Normal, Compact };
enum class ReluMode { NO_RELU, NORMAL_RELU, SCALAR_RELU, VECTOR_RELU };
enum class SpecialPurposeReg { AR };
enum class TBufState : uint8_t { FREE, OCCUPIED, ENQUE, DEQUE };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
enum class QuantizePolicy : int32_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
enum class AscendQuantPolicy : int32_t {
    PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP,
};
enum class AscendDeQuantPolicy : int32_t { PER_TOKEN, PER_GROUP, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP };

// Later chips offer a choice of algorithms for a function. The first is the default.
#define ASCENDC_ALGORITHMS(Name, ...)       \
    enum class Name##Algo { __VA_ARGS__ };  \
    struct Name##Config { Name##Algo algo{}; };
#define ASCENDC_WITHIN_ONE_ULP(Name) ASCENDC_ALGORITHMS(Name, INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
#define ASCENDC_ROOT(Name)                                                                               \
    ASCENDC_ALGORITHMS(Name, INTRINSIC, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE, \
                       PRECISION_1ULP_FTZ_FALSE)
ASCENDC_WITHIN_ONE_ULP(Exp) ASCENDC_WITHIN_ONE_ULP(Ln) ASCENDC_WITHIN_ONE_ULP(Log) ASCENDC_WITHIN_ONE_ULP(Log2)
ASCENDC_WITHIN_ONE_ULP(Log10) ASCENDC_WITHIN_ONE_ULP(Reciprocal) ASCENDC_ROOT(Sqrt) ASCENDC_ROOT(Rsqrt)
ASCENDC_ALGORITHMS(Div, INTRINSIC, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE,
                   PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE)
ASCENDC_ALGORITHMS(Tanh, INTRINSIC, SUBSECTION_COMPENSATION)
ASCENDC_ALGORITHMS(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
ASCENDC_ALGORITHMS(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
ASCENDC_ALGORITHMS(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
ASCENDC_ALGORITHMS(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
#undef ASCENDC_ROOT
#undef ASCENDC_WITHIN_ONE_ULP
#undef ASCENDC_ALGORITHMS
constexpr ExpConfig DEFAULT_EXP_CONFIG;
constexpr LnConfig DEFAULT_LN_CONFIG;
constexpr ReciprocalConfig DEFAULT_RECIPROCAL_CONFIG;
constexpr SqrtConfig DEFAULT_SQRT_CONFIG;
constexpr RsqrtConfig DEFAULT_RSQRT_CONFIG;
constexpr DivConfig DEFAULT_DIV_CONFIG;
constexpr TanhConfig DEFAULT_TANH_CONFIG;
constexpr SortConfig DEFAULT_SORT_CONFIG;

// Others only ask whether they may overwrite their source.
#define ASCENDC_REUSE(Name, NAME)                \
    struct Name##Config { bool isReuseSource; }; \
    constexpr Name##Config DEFAULT_##NAME##_CONFIG{};
ASCENDC_REUSE(BitwiseAnd, BITWISE_AND) ASCENDC_REUSE(BitwiseNot, BITWISE_NOT) ASCENDC_REUSE(BitwiseOr, BITWISE_OR)
ASCENDC_REUSE(BitwiseXor, BITWISE_XOR) ASCENDC_REUSE(LogicalAnd, LOGICAL_AND) ASCENDC_REUSE(LogicalAnds, LOGICAL_ANDS)
ASCENDC_REUSE(LogicalNot, LOGICAL_NOT) ASCENDC_REUSE(LogicalOr, LOGICAL_OR) ASCENDC_REUSE(LogicalOrs, LOGICAL_ORS)
ASCENDC_REUSE(LogicalXor, LOGICAL_XOR) ASCENDC_REUSE(IsNan, IS_NAN) ASCENDC_REUSE(IsInf, IS_INF) ASCENDC_REUSE(Fma, FMA)
ASCENDC_REUSE(Rint, RINT) ASCENDC_REUSE(SinCos, SINCOS) ASCENDC_REUSE(Clamp, CLAMP)
#undef ASCENDC_REUSE

struct AscendQuantParam { uint32_t m, n, calCount, groupSize = 0; };
struct AscendDeQuantParam { uint32_t m, n, calCount, groupSize = 0; };
struct AscendDeQuantConfig { bool hasOffset; int32_t kDim = 1; };
struct BinaryConfig { int8_t scalarTensorIndex = 1; };
struct BroadcastTiling {
    uint32_t oriRank, rank, dstSize, srcSize, loopNum = 0;
    uint32_t oriSrcShape[9], oriDstShape[9], dstShape[9], dstStride[9], srcStride[10];
};
struct IntriInfo { uint32_t c0Count = 0, repeat = 0, repeatRounding = 0, repeatRemaining = 0, tail = 0; };
struct LastAxisShapeND { uint32_t m, k; };
struct Nd2NzParamsV2 { uint64_t lookupTable0 = 0, lookupTable1 = 0; };
struct PhiloxRandomParams { uint32_t stride, row, column; };
struct QuantizeConfig { QuantizePolicy policy; bool hasOffset; RoundMode roundMode = RoundMode::CAST_RINT; int32_t kDim = 1; };
struct QuantizeParams { uint32_t m, n, groupSize = 0; };
struct ReduceLastND { uint32_t originalSrcM, originalSrcK, srcM, srcK, dstM, dstK; };
struct SyncAllConfig { pipe_t triggerPipe, waitPipe; };
struct TopKConfig { TopKAlgo algo = TopKAlgo::MERGE_SORT; TopKOrder order = TopKOrder::UNSET; bool sorted = true; };
using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
    bool ascOptimize = false;
};
template <uint8_t rank>
struct MultiCopyLoopInfo {
    uint64_t loopSrcStride[rank] = {};
    uint32_t loopDstStride[rank] = {}, loopSize[rank] = {};
    uint8_t loopLpSize[rank] = {}, loopRpSize[rank] = {};
};
template <typename T, uint8_t rank> struct MultiCopyParams { MultiCopyLoopInfo<rank> loopInfo; T constantValue; };
using MultiCopyConfig = NdDmaConfig;
constexpr NdDmaConfig kDefaultNdDmaConfig, kDefaultMultiCopyConfig;
template <uint8_t rank> using NdDmaLoopInfo = MultiCopyLoopInfo<rank>;
template <typename T, uint8_t rank> using NdDmaParams = MultiCopyParams<T, rank>;

// The members of a structure whose constructor takes them in order, each 0 by default. `FIELDS(F)` lists F(type, name).
#define ASCENDC_MEMBER(Type, name) Type name{};
#define ASCENDC_PARAMETER(Type, name) Type name = {},
#define ASCENDC_ASSIGNMENT(Type, name) this->name = name;
#define ASCENDC_CONSTRUCTED(Name)                                                                       \
    constexpr Name(ASCENDC_LIST_##Name(ASCENDC_PARAMETER)...) { ASCENDC_LIST_##Name(ASCENDC_ASSIGNMENT) } \
    ASCENDC_LIST_##Name(ASCENDC_MEMBER)

#define ASCENDC_LIST_Dn2NzParams(F)                                                                                   \
    F(uint16_t, dnNum) F(uint16_t, nValue) F(uint32_t, dValue) F(uint64_t, srcDnMatrixStride) F(uint64_t, srcDValue) \
    F(uint16_t, dstNzC0Stride) F(uint16_t, dstNzNStride) F(uint32_t, dstNzMatrixStride)
#define ASCENDC_LIST_LoopModeParams(F)                                                                    \
    F(uint32_t, loop1Size) F(uint32_t, loop2Size) F(uint64_t, loop1SrcStride) F(uint64_t, loop1DstStride) \
    F(uint64_t, loop2SrcStride) F(uint64_t, loop2DstStride)
#define ASCENDC_LIST_LoadData2DParamsV2(F)                                                        \
    F(uint32_t, mStartPosition) F(uint32_t, kStartPosition) F(uint16_t, mStep) F(uint16_t, kStep) \
    F(int32_t, srcStride) F(uint16_t, dstStride) F(bool, ifTranspose) F(uint8_t, sid)
#define ASCENDC_LIST_LoadData2DMxParams(F)                                                      \
    F(uint16_t, xStartPosition) F(uint16_t, yStartPosition) F(uint8_t, xStep) F(uint8_t, yStep) \
    F(uint16_t, srcStride) F(uint16_t, dstStride)
#define ASCENDC_LIST_LoadData2dTransposeParamsV2(F)                                            \
    F(uint16_t, startIndex) F(uint8_t, repeatTimes) F(uint16_t, srcStride) F(uint16_t, dstGap) \
    F(uint16_t, dstFracGap) F(uint16_t, srcFracGap) F(uint8_t, addrMode)
#define ASCENDC_LIST_LoadImageToLocalParams(F)                                                         \
    F(uint16_t, horizSize) F(uint16_t, vertSize) F(uint16_t, horizStartPos) F(uint16_t, vertStartPos)  \
    F(uint16_t, srcHorizSize) F(uint8_t, topPadSize) F(uint8_t, botPadSize) F(uint16_t, leftPadSize)   \
    F(uint16_t, rightPadSize) F(uint8_t, sid)
#define ASCENDC_LIST_CheckLocalMemoryIAParam(F)                                                                     \
    F(uint8_t, enableBit) F(uint32_t, startAddr) F(uint32_t, endAddr) F(bool, isScalarRead) F(bool, isScalarWrite) \
    F(bool, isVectorRead) F(bool, isVectorWrite) F(bool, isMteRead) F(bool, isMteWrite) F(bool, isEnable)
#define ASCENDC_LIST_ConfusionTransposeOnlyTiling(F)                                                          \
    F(uint32_t, blockSize) F(uint32_t, height) F(uint32_t, width) F(uint32_t, highBlock) F(uint32_t, stride) \
    F(uint32_t, repeat)
#define ASCENDC_LIST_FixpipeParamsArch3510(F) \
    F(uint16_t, nSize) F(uint16_t, mSize) F(uint16_t, srcStride) F(uint32_t, dstStride)

struct Dn2NzParams { ASCENDC_CONSTRUCTED(Dn2NzParams) };
struct LoopModeParams { ASCENDC_CONSTRUCTED(LoopModeParams) };
struct LoadData2DParamsV2 { ASCENDC_CONSTRUCTED(LoadData2DParamsV2) };
struct LoadData2DMxParams { ASCENDC_CONSTRUCTED(LoadData2DMxParams) };
struct LoadData2dTransposeParamsV2 { ASCENDC_CONSTRUCTED(LoadData2dTransposeParamsV2) };
struct LoadImageToLocalParams { ASCENDC_CONSTRUCTED(LoadImageToLocalParams) };
struct CheckLocalMemoryIAParam { ASCENDC_CONSTRUCTED(CheckLocalMemoryIAParam) };
struct ConfusionTransposeOnlyTiling { ASCENDC_CONSTRUCTED(ConfusionTransposeOnlyTiling) };

struct Nz2DnParams {
    uint16_t dnNum = 1, srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;
};
template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
    ASCENDC_CONSTRUCTED(FixpipeParamsArch3510)
    ReluMode preReluMode{};
    ClipReluMode preClipReluMode{};
    QuantMode_t quantPre = NoQuant;
    uint64_t reluScalar = 0, vectorRelu = 0, deqScalar = 0;
    uint8_t unitFlag = 0, dualDstCtl = 0;
    bool reluEn = false, subBlockId = false, isChannelSplit = false;
    std::conditional_t<format == CO2Layout::COLUMN_MAJOR, Nz2DnParams, Nz2NdParams> params;
};
template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<format> { using FixpipeParamsArch3510<format>::FixpipeParamsArch3510; };

#undef ASCENDC_CONSTRUCTED
#undef ASCENDC_ASSIGNMENT
#undef ASCENDC_PARAMETER
#undef ASCENDC_MEMBER

namespace Pattern::Reduce {
struct ARA {}; struct ARAR {}; struct ARARA {}; struct ARARAR {}; struct ARARARA {}; struct ARARARAR {};
struct ARARARARA {}; struct RAR {}; struct RARA {}; struct RARAR {}; struct RARARA {}; struct RARARAR {};
struct RARARARA {};
}  // namespace Pattern::Reduce

}  // namespace AscendC
