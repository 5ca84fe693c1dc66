// The host's tilers for Matmul. Their tilings keep the manual's rules, and need not be those of the vendor's tilers.
#pragma once

#include "../tiling_classes.h"
#include "search.h"

namespace matmul_tiling {

class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() : MatmulApiTilingBase(platform_ascendc::PlatformAscendC(nullptr)) {}
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform)
        : MatmulApiTilingBase(Sizes(platform)) {}
    explicit MatmulApiTilingBase(const PlatformInfo& platform) : platform_(platform) {
        p_.l0aBytes = platform.l0ASize, p_.l0bBytes = platform.l0BSize;
        p_.c.type = p_.bias.type = DataType::DT_FLOAT;
        SetBufferSpace();
    }
    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition position, CubeFormat format, DataType type, bool transposed = false) {
        return p_.a = {position, format, type, transposed}, 0;
    }
    int32_t SetBType(TPosition position, CubeFormat format, DataType type, bool transposed = false) {
        return p_.b = {position, format, type, transposed}, 0;
    }
    // For the scaled formats of later chips.
    int32_t SetScaleAType(TPosition, CubeFormat, bool = false);
    int32_t SetScaleBType(TPosition, CubeFormat, bool = true);
    int32_t SetCType(TPosition at, CubeFormat format, DataType type) { return p_.c = {at, format, type}, 0; }
    int32_t SetBiasType(TPosition at, CubeFormat format, DataType type) { return p_.bias = {at, format, type}, 0; }
    int32_t EnableBias(bool enable = false) { return p_.hasBias = enable, 0; }
    int32_t SetBias(bool enable = false) { return EnableBias(enable); }
    int32_t SetDequantType(DequantType type) { return p_.scalesColumns = type == DequantType::TENSOR, 0; }

    int32_t SetShape(int32_t m, int32_t n, int32_t k) { return Set(&tiler::Axis::shape, m, n, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        return p_.originalKb = kb, Set(&tiler::Axis::original, m, n, ka);
    }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        return Set(&tiler::Axis::single, m, n, k);
    }
    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        if (m != 0 && n != 0 && k != 0 && FixBase(p_.m, m, tiler::FRACTAL) && FixBase(p_.n, n, tiler::FRACTAL) &&
            FixBase(p_.k, k, 256 / tiler::Most(p_.a.Bits(), 1)))
            return 0;
        std::fprintf(stderr, "MatmulApi Tiling: SetFixSplit(%d, %d, %d) takes only whole fractals\n", m, n, k);
        return -1;
    }
    int32_t SetTraverse(MatrixTraverse traverse) { return p_.traverse = traverse, 0; }

    int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t biasTable = -1) {
        if (l1 < -1 || l0c < -1 || ub < -1 || biasTable < -1) return -1;
        const auto size = [](int64_t asked, int64_t all) { return asked == -1 ? all : tiler::Least(asked, all); };
        p_.l1Bytes = size(l1, platform_.l1Size), p_.l0cBytes = size(l0c, platform_.l0CSize);
        p_.ubBytes = size(ub, platform_.ubSize), p_.biasTableBytes = size(biasTable, tiler::BIAS_TABLE_BYTES);
        return 0;
    }
    void SetMatmulConfigParams(const MatmulConfigParams& params) {
        p_.schedule = params.scheduleType;
        if (params.traverse != MatrixTraverse::NOSET) p_.traverse = params.traverse;
    }
    void SetMatmulConfigParams(int32_t type = 1, bool cacheUb = false,
                               ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse traverse = MatrixTraverse::NOSET, bool vectorNd2Nz = false) {
        SetMatmulConfigParams(MatmulConfigParams(type, cacheUb, schedule, traverse, vectorNd2Nz));
    }

#define DAVSIM_LAYOUT(X, S, D)                                                     \
    int32_t Set##X##Layout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) { \
        t_.X##LayoutInfoB = b, t_.X##LayoutInfo##S = s, t_.X##LayoutInfoN = n;     \
        t_.X##LayoutInfoG = g, t_.X##LayoutInfo##D = d;                            \
        return 0;                                                                  \
    }
    DAVSIM_LAYOUT(A, S, D)
    DAVSIM_LAYOUT(B, S, D)
    DAVSIM_LAYOUT(C, S1, S2)
#undef DAVSIM_LAYOUT
    int32_t SetBatchNum(int32_t batches) { return t_.BatchNum = batches, 0; }
    int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
        const int32_t batches = tiler::Most(batchA, batchB);
        SetALayout(batchA, m, 1, 1, k), SetBLayout(batchB, n, 1, 1, k), SetCLayout(batches, m, 1, 1, n);
        return SetBatchNum(batches);
    }

    // The manual has the first three as reserved. A tiling for a dense B also serves a sparse one.
    int32_t SetMadType(MatrixMadType) { return 0; }
    int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) {
        return 0;
    }
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
    int32_t SetSparse(bool = false) { return 0; }
    bool EnableL1BankConflictOptimise() const { return false; }

    int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
        if (const char* why = tiler::Search(p_, t_).Run()) {
            std::fprintf(stderr, "MatmulApi Tiling: M=%ld N=%ld K=%ld: %s\n", long(p_.m.Size()), long(p_.n.Size()),
                         long(p_.k.Size()), why);
            return -1;
        }
        if (p_.cores > 1 && (p_.m.single <= 0 || p_.n.single <= 0)) SayWhoseSplit();
        return tiling = t_, 0;
    }
    int64_t GetTiling(optiling::TCubeTiling& tiling) { return GetTiling(t_) == -1 ? -1 : (tiling.DavsimAssign(t_), 0); }
    int32_t GetBaseM() const { return t_.baseM; }
    int32_t GetBaseN() const { return t_.baseN; }
    int32_t GetBaseK() const { return t_.baseK; }

protected:
    int32_t Set(int64_t tiler::Axis::*figure, int32_t m, int32_t n, int32_t k) {
        return p_.m.*figure = m, p_.n.*figure = n, p_.k.*figure = k, 0;
    }

    tiler::Problem p_;
    AscendC::tiling::TCubeTiling t_;

private:
    static bool FixBase(tiler::Axis& axis, int32_t base, int64_t unit) {
        if (base != -1 && base % unit != 0) return false;
        if (base != -1) axis.base = base;
        return true;
    }

    // Once for each program.
    void SayWhoseSplit() const {
        static bool said;
        if (said) return;
        said = true;
        std::fprintf(stderr,
                     "note: Matmul's split over the cores (%d shares of %d x %d) is davsim's choice, and the vendor's "
                     "tiler may make another; SetSingleShape fixes it\n",
                     t_.usedCoreNum, t_.singleCoreM, t_.singleCoreN);
    }

    static PlatformInfo Sizes(const platform_ascendc::PlatformAscendC& platform) {
        using Memory = platform_ascendc::CoreMemType;
        PlatformInfo info{platform.GetSocVersion()};
        platform.GetCoreMemSize(Memory::L1, info.l1Size), platform.GetCoreMemSize(Memory::UB, info.ubSize);
        platform.GetCoreMemSize(Memory::L0_A, info.l0ASize), platform.GetCoreMemSize(Memory::L0_B, info.l0BSize);
        platform.GetCoreMemSize(Memory::L0_C, info.l0CSize);
        return info;
    }

    PlatformInfo platform_;
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t cores) { return cores > 0 ? (p_.cores = cores, 0) : -1; }
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return Set(&tiler::Axis::alignment, m, n, k); }
    int32_t SetSingleRange(int32_t mostM = -1, int32_t mostN = -1, int32_t mostK = -1, int32_t leastM = -1,
                           int32_t leastN = -1, int32_t leastK = -1) {
        Set(&tiler::Axis::mostSingle, mostM, mostN, mostK);
        return Set(&tiler::Axis::leastSingle, leastM, leastN, leastK);
    }
    void EnableMultiCoreSplitK(bool enable) { p_.splitsK = enable; }
    void SetSplitK(bool enable) { EnableMultiCoreSplitK(enable); }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
        return m = t_.singleCoreM, n = t_.singleCoreN, k = t_.singleCoreK, t_.usedCoreNum > 0 ? 0 : -1;
    }
    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN) const {
        if (t_.usedCoreNum == 0) return -1;
        alongM = tiler::Units(p_.m.Size(), t_.singleCoreM), alongN = tiler::Units(p_.n.Size(), t_.singleCoreN);
        return cores = t_.usedCoreNum, 0;
    }
};

// Tiles one matrix of the batch for one core. The kernel shares the batches out.
class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN, int32_t& batchM, int32_t& batchN) const {
        return cores = alongM = alongN = batchM = batchN = 1, t_.usedCoreNum > 0 ? 0 : -1;
    }
};

}  // namespace matmul_tiling

#define DAVSIM_BUFFER_SIZES(Name)                                                                                    \
    inline int32_t Name##V2(const AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& size) { \
        return size = {tiling.shareUbSize, tiling.shareL1Size, tiling.shareL0CSize}, 0;                              \
    }                                                                                                                \
    inline int32_t Name(const optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& size) {            \
        return Name##V2(tiling.DavsimPlain(), size);                                                                 \
    }
DAVSIM_BUFFER_SIZES(MatmulGetTmpBufSize)
DAVSIM_BUFFER_SIZES(MultiCoreMatmulGetTmpBufSize)
DAVSIM_BUFFER_SIZES(BatchMatmulGetTmpBufSize)
#undef DAVSIM_BUFFER_SIZES
