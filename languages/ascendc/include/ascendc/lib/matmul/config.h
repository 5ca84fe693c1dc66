// Matmul's configuration
#pragma once

/// CubeFormat, LayoutMode, BatchMode, BatchOutMode, IterateOrder, ScheduleType, IterateMode: modes
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 255,
};

/// MatmulConfig: a call that it switches off is an error. Options that only choose among the vendor's schedules are
/// ignored, and the run says so
struct MatmulConfig {
    bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
    uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
    bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false;
    bool doSpecialMDL = false, enableInit = true;
    BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
    bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false, intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false;
    bool enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false, isCO1Shared = false;
    uint32_t sharedCO1BufferSize = 64 * 1024;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
};

/// GetNormalConfig, GetMDLConfig, GetSpecialMDLConfig, GetIBShareNormConfig, GetBasicConfig, CFG_NORM, CFG_MDL,
/// CFG_IBSHARE_NORM, MM_CFG_BB: the usual configurations
constexpr MatmulConfig GetNormalConfig(bool loops = false, bool manyBatches = false, bool vectorNd2Nz = false,
                                       BatchMode batch = BatchMode::BATCH_LESS_THAN_L1, bool reuse = true,
                                       IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType schedule = ScheduleType::INNER_PRODUCT, bool unitFlag = true,
                                       bool dualMaster = false, BatchOutMode out = BatchOutMode::SINGLE_BATCH) {
    return {.doNorm = true,
            .intrinsicsCheck = loops,
            .isNBatch = manyBatches,
            .enVecND2NZ = vectorNd2Nz,
            .enUnitFlag = unitFlag,
            .batchMode = batch,
            .enableReuse = reuse,
            .iterateOrder = order,
            .scheduleType = schedule,
            .enableMixDualMaster = dualMaster,
            .bmmOutMode = out};
}
constexpr MatmulConfig GetMDLConfig(bool loops = false, bool manyBatches = false, uint32_t preload = 0,
                                    bool vectorNd2Nz = false, bool perTensor = false, bool offset = false,
                                    bool unitFlag = false, bool reuse = true, bool reuseUb = true, bool cacheUb = false,
                                    bool dualMaster = false, bool reorder = false, bool spreadBanks = false) {
    return {.doMultiDataLoad = true,
            .intrinsicsCheck = loops,
            .isNBatch = manyBatches,
            .enVecND2NZ = vectorNd2Nz,
            .doMTE2Preload = preload,
            .enUnitFlag = unitFlag,
            .isPerTensor = perTensor,
            .hasAntiQuantOffset = offset,
            .enableReuse = reuse,
            .enableUBReuse = reuseUb,
            .enableL1CacheUB = cacheUb,
            .enableMixDualMaster = dualMaster,
            .enableKdimReorderLoad = reorder,
            .enableL1BankConflictOptimise = spreadBanks};
}
constexpr MatmulConfig GetSpecialMDLConfig(bool loops = false, bool manyBatches = false, uint32_t preload = 0,
                                           bool vectorNd2Nz = false, bool perTensor = false, bool offset = false) {
    MatmulConfig config = GetMDLConfig(loops, manyBatches, preload, vectorNd2Nz, perTensor, offset);
    config.doMultiDataLoad = false, config.doSpecialMDL = true;
    return config;
}
constexpr MatmulConfig GetIBShareNormConfig(bool loops = false, bool manyBatches = false, bool vectorNd2Nz = false,
                                            BatchMode batch = BatchMode::BATCH_LESS_THAN_L1, bool twoCached = false,
                                            bool unitFlag = true) {
    return {.intrinsicsCheck = loops,
            .isNBatch = manyBatches,
            .enVecND2NZ = vectorNd2Nz,
            .enUnitFlag = unitFlag,
            .doIBShareNorm = true,
            .batchMode = batch,
            .enableDoubleCache = twoCached};
}
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool loops = false, bool manyBatches = false,
                                      BatchMode batch = BatchMode::BATCH_LESS_THAN_L1) {
    return {.doBasicBlock = true,
            .basicM = m,
            .basicN = n,
            .basicK = k,
            .intrinsicsCheck = loops,
            .isNBatch = manyBatches,
            .enUnitFlag = false,
            .batchMode = batch};
}
constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig(), MM_CFG_BB = GetBasicConfig(128, 128, 128);

/// GetMMConfig, MatmulConfigMode, MatmulShapeParams, MatmulQuantParams, MatmulBatchParams, MatmulFuncParams,
/// MatmulBiasParams: a configuration from parts
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };

struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
    constexpr void Into(MatmulConfig& to) const {
        to.singleCoreM = singleCoreM, to.singleCoreN = singleCoreN, to.singleCoreK = singleCoreK;
        to.basicM = basicM, to.basicN = basicN, to.basicK = basicK;
    }
};
struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;
    constexpr void Into(MatmulConfig& to) const {
        to.isPerTensor = isPerTensor, to.hasAntiQuantOffset = hasAntiQuantOffset;
    }
};
struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
    constexpr void Into(MatmulConfig& to) const {
        to.isNBatch = isNBatch, to.batchMode = batchMode, to.isBiasBatch = isBiasBatch, to.bmmOutMode = bmmOutMode;
    }
};
struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false;
    constexpr void Into(MatmulConfig& to) const {
        to.intrinsicsCheck = intrinsicsCheck, to.enVecND2NZ = enVecND2NZ, to.enableDoubleCache = enableDoubleCache;
        to.enableL1CacheUB = enableL1CacheUB, to.doMTE2Preload = doMTE2Preload, to.iterateOrder = iterateOrder;
        to.scheduleType = scheduleType, to.enableReuse = enableReuse, to.enableUBReuse = enableUBReuse;
        to.isPartialOutput = isPartialOutput, to.isA2B2Shared = isA2B2Shared;
        to.isEnableChannelSplit = isEnableChannelSplit, to.enableKdimReorderLoad = enableKdimReorderLoad;
        to.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    }
};
struct MatmulBiasParams {
    bool enableSetBias = true;
    constexpr void Into(MatmulConfig& to) const { to.enableSetBias = enableSetBias; }
};

template <MatmulConfigMode mode, typename... Parts> constexpr MatmulConfig GetMMConfig(const Parts&... parts) {
    constexpr MatmulConfig starts[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
    MatmulConfig config = starts[static_cast<int>(mode)];
    (parts.Into(config), ...);
    return config;
}

/// MatmulApiStaticTiling, GetMatmulApiTiling: a tiling that is known when compiling; -1 stands for what is not
struct MatmulApiStaticTiling {
#define ASCENDC_UNKNOWN_FIELD(Type, name) Type name = -1;
    ASCENDC_FIELDS_TCubeTiling(ASCENDC_UNKNOWN_FIELD, int32_t)
#undef ASCENDC_UNKNOWN_FIELD
        MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

// Through a directive, so that a kernel may still declare one of these names in AscendC.
namespace DavsimMatmulNames {
using ::BatchMode, ::BatchOutMode, ::CubeFormat, ::IterateMode, ::IterateOrder, ::LayoutMode, ::ScheduleType;
using ::CFG_IBSHARE_NORM, ::CFG_MDL, ::CFG_NORM, ::MM_CFG_BB, ::MatmulApiStaticTiling, ::MatmulConfig;
using ::GetBasicConfig, ::GetIBShareNormConfig, ::GetMDLConfig, ::GetMMConfig, ::GetNormalConfig, ::GetSpecialMDLConfig;
using ::MatmulBatchParams, ::MatmulConfigMode, ::MatmulFuncParams, ::MatmulQuantParams, ::MatmulShapeParams;
using ::MatmulBiasParams;
}  // namespace DavsimMatmulNames
using namespace DavsimMatmulNames;

/// MatmulType, SparseMatmulType, GetMmDstType: an operand's place, format and type
template <TPosition position, CubeFormat order, typename Element, bool transposable = false,
          LayoutMode batches = LayoutMode::NONE, bool shared = false, TPosition source = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = position, srcPos = source;
    static constexpr CubeFormat format = order;
    static constexpr LayoutMode layout = batches;
    static constexpr bool isTrans = transposable, ibShare = shared, isSparse = false;
};
template <TPosition position, TPosition indices, CubeFormat order, typename Element, bool transposable = false,
          LayoutMode batches = LayoutMode::NONE, bool shared = false>
struct SparseMatmulType : MatmulType<position, order, Element, transposable, batches, shared> {
    static constexpr TPosition indexPosition = indices;
    static constexpr bool isSparse = true;
};
// For the 950.
template <TPosition position, TPosition scales, CubeFormat order, typename Element, bool transposable = false,
          TPosition source = TPosition::GM, CubeFormat = order, bool = transposable, TPosition = source>
struct MatmulTypeWithScale;
template <typename T> struct GetMmDstType {
    using Type = std::conditional_t<(DavsimLowering::BITS<T> <= 8), int32_t, float>;
};
template <typename T> using GetDstType = GetMmDstType<T>;

/// MatmulCallBackFunc, DataCopyOutParams: the user's own copies of base blocks
struct DataCopyOutParams {
    uint16_t cBurstNum, burstLen, srcStride;
    uint32_t dstStride;
    uint16_t oriNSize;
    bool enUnitFlag;
    uint64_t quantScalar, cbufWorkspaceAddr;
    int32_t curM, curN;
};
namespace DavsimMatmulParts {
using CopyOut = void (*)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
using CopyIn = void (*)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t);
}  // namespace DavsimMatmulParts
template <DavsimMatmulParts::CopyOut out = nullptr, DavsimMatmulParts::CopyIn a = nullptr, DavsimMatmulParts::CopyIn b = nullptr>
struct MatmulCallBackFunc {
    static constexpr DavsimMatmulParts::CopyOut DataCopyOutPtr = out;
    static constexpr DavsimMatmulParts::CopyIn CopyA1Ptr = a, CopyB1Ptr = b;
};

namespace Impl {
constexpr int32_t L1_SIZE = DAVSIM_L1_BYTES, QUEUE_DEPTH = 1, DB_FACTOR = 2;
}  // namespace Impl

namespace DavsimMatmulParts {
struct Sizes {
    template <class M, class N, class Ka, class... Kb>
    constexpr Sizes(Std::tuple<M, N, Ka, Kb...>) : m(M::value), n(N::value), ka(Ka::value), kb((Ka::value, ..., Kb::value)) {}
    uint32_t m, n, ka, kb;
};

constexpr bool TunesSchedule(const MatmulConfig& c) {
    return c.doMTE2Preload != 0 || c.enVecND2NZ || c.enableL1CacheUB || c.enableDoubleCache || c.isA2B2Shared ||
           c.enableKdimReorderLoad || c.enableStaticPadZeros || c.enableL1BankConflictOptimise ||
           c.batchMode != BatchMode::BATCH_LESS_THAN_L1 || c.scheduleType != ScheduleType::INNER_PRODUCT;
}
}  // namespace DavsimMatmulParts

// Each operand gets two buffers in half of L1.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Bytes = Impl::L1_SIZE) {
    using namespace DavsimLowering;
    MatmulApiStaticTiling t;
    t.cfg = config;
    if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return t;
    t.baseM = config.basicM, t.baseN = config.basicN, t.baseK = config.basicK;
    if (config.singleCoreM != 0)
        t.singleCoreM = config.singleCoreM, t.singleCoreN = config.singleCoreN, t.singleCoreK = config.singleCoreK;
    const int64_t a = Bytes<typename A::T>(t.baseM * t.baseK), b = Bytes<typename B::T>(t.baseN * t.baseK);
    const auto steps = [&](int64_t block) {
        const int64_t most = l1Bytes / 4 / block > 0 ? l1Bytes / 4 / block : 1;
        return t.singleCoreK > 0 ? Least(most, Units(t.singleCoreK, t.baseK)) : most;
    };
    t.stepM = t.stepN = 1, t.stepKa = steps(a), t.stepKb = steps(b), t.depthA1 = 2 * t.stepKa, t.depthB1 = 2 * t.stepKb;
    t.dbL0A = 1 + (2 * a <= TOTAL_L0A_SIZE), t.dbL0B = 1 + (2 * b <= TOTAL_L0B_SIZE);
    t.dbL0C = 1 + (2 * Bytes<float>(t.baseM * t.baseN) <= TOTAL_L0C_SIZE);
    t.isBias = config.enableSetBias;
    return t;
}

// Each shape is a tuple of `Std::Int`: M, N and K, then B's K if that differs. Zeros for L1 leave all to the form above.
template <class A, class B, class C, class Bias, class Single, class InL1, class Base>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Bytes = Impl::L1_SIZE) {
    using DavsimLowering::Units;
    constexpr DavsimMatmulParts::Sizes single(Single{}), inL1(InL1{}), base(Base{});
    if (inL1.m == 0 || inL1.n == 0 || inL1.ka == 0 || inL1.kb == 0)
        return GetMatmulApiTiling<A, B, C, Bias>(config, l1Bytes);
    MatmulConfig shaped = config;
    MatmulShapeParams{single.m, single.n, single.ka, base.m, base.n, base.ka}.Into(shaped);
    MatmulApiStaticTiling t = GetMatmulApiTiling<A, B, C, Bias>(shaped, l1Bytes);
    t.cfg = config;
    t.stepM = Units(inL1.m, base.m), t.stepKa = Units(inL1.ka, base.ka), t.depthA1 = 2 * t.stepM * t.stepKa;
    t.stepN = Units(inL1.n, base.n), t.stepKb = Units(inL1.kb, base.ka), t.depthB1 = 2 * t.stepN * t.stepKb;
    return t;
}

}  // namespace AscendC
