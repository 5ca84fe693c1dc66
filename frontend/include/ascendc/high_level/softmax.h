// High level: softmax
#pragma once

#include "../kernel_tiling/kernel_tiling.h"
#include "rows.h"

namespace AscendC {

/// SoftMaxShapeInfo, SoftmaxConfig, SoftmaxMode, SOFTMAX_DEFAULT_CFG: a padded shape and the original, and options
struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};
enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0, oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

/// SoftMaxParams: the shape and weights of `SoftmaxFlashV3`
struct SoftMaxParams {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
    float alpha = 0.9375f;
};

/// SoftMaxTilingFunc, SoftMaxFlashV2TilingFunc: tilings made in the kernel
constexpr SoftMaxTiling SoftMaxTilingFunc(const SoftMaxShapeInfo& shape, uint32_t elementBytes, uint32_t workBytes,
                                          ...) {
    return HighLevel::SoftMaxPlan<SoftMaxTiling>(shape.srcM, shape.srcK, elementBytes, workBytes);
}
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t, uint32_t statisticBytes,
                                                 uint32_t workBytes, bool = false, bool = false, bool = false,
                                                 bool = false) {
    return SoftMaxTilingFunc(shape, statisticBytes, workBytes);
}

/// SoftMaxFlashV2TilingFuncImpl: an undocumented form with the shape in two numbers
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t rows, uint32_t width, uint32_t, uint32_t statisticBytes,
                                                     uint32_t workFloats, bool = false, bool = false, bool = false,
                                                     bool = false) {
    return SoftMaxTilingFunc({rows, width}, statisticBytes, workFloats * sizeof(float));
}

namespace Lowering::HighLevel {

struct SoftShape {
    int64_t rows, width, length;
    bool fractal, packed;

    template <typename T> Matrix<T> operator()(const LocalTensor<T>& tensor) const {
        return {tensor, width, fractal * rows};
    }
    template <typename T>
    Rows Plan(const Need& need, Work work) const {
        return {need, work, rows, width, Bytes<T>(width), 4, fractal};
    }
};

// The first of these that is given decides: the argument, the tensor's own shape, the tiling.
template <typename T, typename Tiling>
inline SoftShape ShapeOf(const LocalTensor<T>& src, const Tiling& tiling, SoftMaxShapeInfo given, bool fractal,
                         const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG) {
    if (given.srcM == 0 || given.srcK == 0) {
        const ShapeInfo own = src.GetShapeInfo();
        given = {tiling.srcM, tiling.srcK, 0, 0};
        if (own.shapeDim > 0 && own.shape[own.shapeDim - 1] > 0) {
            given.srcK = own.shape[own.shapeDim - 1];
            given.srcM = GetShapeSize(own) / given.srcK;
            given.oriSrcK = own.originalShapeDim > 0 ? own.originalShape[own.originalShapeDim - 1] : 0;
        }
    }
    if (config.oriSrcM != 0 && config.oriSrcK != 0) {
        given.oriSrcK = config.oriSrcK;
        if (given.srcK == 0) given.srcM = config.oriSrcM, given.srcK = RoundUp(config.oriSrcK, PER_BLOCK<T>);
    }
    if (g_coreType == AIV && given.srcK == 0) Refuse("has no shape: pass a SoftMaxShapeInfo, or fill in the tiling");
    if (g_coreType == AIV && given.srcK % PER_BLOCK<T> != 0 && given.srcM > 1) Refuse("needs rows padded to 32 bytes");
    return {given.srcM, given.srcK, given.oriSrcK != 0 ? given.oriSrcK : given.srcK, fractal,
            config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
}

// The statistics that a call reads and writes. Null for those that it has not.
template <typename T, typename S>
struct SoftStatistics {
    const LocalTensor<S>* sum = nullptr, *max = nullptr, *inSum = nullptr, *inMax = nullptr;
    const LocalTensor<T>* expMax = nullptr;
    const LocalTensor<S>* rowMax = nullptr;
};

enum class Soft { NORMALISED, EXPONENTIALS, LOGARITHMS, FROM_STATISTICS };

template <Soft kind, typename T, typename S>
ASCENDC_OUTLINED void Softmax(ASCENDC_DST_SRC, Work work, SoftShape shape, SoftStatistics<T, S> io) {
    ASCENDC_TYPES(A softmax, T, half, float);
    ASCENDC_TYPES(A statistic of a softmax, S, T, float);
    ASCENDC_VECTOR_ONLY {
        const Call call;
        Rows rows = shape.Plan<T>(Needs::SoftMax, work);
        const Registers& t = rows.t;
        const Floats max = t.Statistic(0), sum = t.Statistic(1), decay = t.Statistic(2), earlier = t.Statistic(3);
        // Floats wait in `dst` for the division. Halves are computed again, so that they are rounded once.
        constexpr bool kept = kind == Soft::EXPONENTIALS || (kind == Soft::NORMALISED && __is_same(T, float));
        const auto source = [&](const Piece& p) { return Widened(p(shape(src)), p(t[1])); };
        const auto exponentials = [&](const Piece& p) {
            const Floats e = kept ? Staging(p(shape(dst)), p(t[1])) : p(t[1]);
            e = source(p) - p.Spread(max);
            e = Exp(e);
            if constexpr (kept) p(shape(dst)) = e;
            return e;
        };
        rows.EachBatch([&] {
            if constexpr (kind == Soft::FROM_STATISTICS) {
                rows.Load(max, *io.inMax, shape.packed);
                rows.Load(sum, *io.inSum, shape.packed);
            } else {
                rows.Reduce<ReduceType::MAX>(max, shape.length, shape.length, source);
                if (io.inMax) {
                    if (io.rowMax) rows.Store(*io.rowMax, max, shape.packed);
                    rows.Load(decay, *io.inMax, shape.packed);
                    max = Max(max, decay);
                    decay -= max;
                    decay = Exp(decay);
                }
                rows.Reduce<ReduceType::SUM>(sum, shape.length, kept ? shape.width : shape.length, exponentials);
                if (io.inMax) {
                    rows.Load(earlier, *io.inSum, shape.packed);
                    earlier *= decay;
                    sum += earlier;
                    if constexpr (kind == Soft::NORMALISED) decay = earlier / sum;
                    rows.Store(*io.expMax, decay, shape.packed);
                }
                if (io.sum) rows.Store(*io.sum, sum, shape.packed), rows.Store(*io.max, max, shape.packed);
            }
            if constexpr (kind == Soft::LOGARITHMS) sum = Ln(sum);
            if constexpr (kind != Soft::EXPONENTIALS)
                rows.EachPiece(shape.width, [&](const Piece& p) {
                    const Floats y = Staging(p(shape(dst)), p(t[1]));
                    if constexpr (kind == Soft::LOGARITHMS) {
                        y = source(p) - p.Spread(max);
                        y -= p.Spread(sum);
                        y *= 0.434294482f;
                    } else {
                        y = (kept ? y : exponentials(p)) / p.Spread(sum);
                    }
                    p(shape(dst)) = y;
                });
        });
    }
}

template <Soft kind, typename T, typename S>
inline void Flash(ASCENDC_DST_SRC, Work work, SoftShape shape, SoftStatistics<T, S> io, bool update) {
    if (!update) io.inMax = nullptr;
    Softmax<kind>(dst, src, work, shape, io);
}

constexpr int EIGHTHS = 8;

// The manual's eight local means of each row, into the first eight statistics. Mean i has the i-th run of 64 among
// the first 512 columns, and after those the i-th block of every run.
template <typename F>
inline void LocalMeans(const Rows& rows, int64_t width, F source) {
    constexpr int64_t HEAD = EIGHTHS * LANES;
    const Registers& t = rows.t;
    const Floats part = t.Statistic(EIGHTHS);
    int64_t span = 0;
    rows.EachPiece(HEAD, width, width, [&](const Piece& p) {
        if (span == 0) span = p.along ? p.repeats * LANES : LANES, p(t[2]) = source(p);
        else p(t[2]) += source(p);
    });
    for (int i = 0; i < EIGHTHS; i++) {
        rows.Reduce<ReduceType::SUM>(t.Statistic(i), (i + 1) * LANES, (i + 1) * LANES, source, i * LANES);
        if (span > 0) {
            rows.Reduce<ReduceType::SUM>(part, span, span, [&](const Piece& p) {
                p(t[1]) = 0.f;
                WriteMask(0, 0xFFULL << PER_STATISTIC * i);
                p(t[1]) = p(t[2]);
                return UseLanes(LANES), p(t[1]);
            });
            t.Statistic(i) += part;
        }
        t.Statistic(i) *= static_cast<float>(EIGHTHS) / width;
    }
}

// Each eighth of a row is shifted towards the row's mean, and maxima are kept relative to the running mean.
template <typename T, typename S>
ASCENDC_OUTLINED void ShiftedFlash(ASCENDC_DST_SRC, Work work, SoftMaxParams given, SoftStatistics<T, S> io,
                                   const LocalTensor<S>& outMean, const LocalTensor<S>& inMean, bool update) {
    ASCENDC_VECTOR_ONLY {
        const Call call;
        const int64_t width = given.srcK, eighth = width / EIGHTHS;
        if (width < EIGHTHS * LANES || given.splitMeanCnt != EIGHTHS)
            return Refuse("needs 512 columns or more, in 8 parts");
        if (eighth % PER_BLOCK<T> != 0) return NotModelled("SoftmaxFlashV3 on rows that are no multiple of 128");
        Rows rows(Needs::SoftMaxV3, work, given.srcM, width, Bytes<T>(width));
        const Registers& t = rows.t;
        const Floats part = t.Statistic(EIGHTHS), mean = t.Statistic(9), max = t.Statistic(10), sum = t.Statistic(11);
        const Floats decay = t.Statistic(12);
        const float weight = given.alpha / (1 - given.alpha);
        const auto source = [&](const Piece& p) { return Widened(p(Matrix{src, width}), p(t[1])); };
        rows.EachBatch([&] {
            LocalMeans(rows, width, source);
            mean = 0.f;
            for (int i = 0; i < EIGHTHS; i++) mean = PlusProduct(t.Statistic(i), 1.f / EIGHTHS);
            max = -__builtin_inff();
            for (int i = 0; i < EIGHTHS; i++) {
                rows.Reduce<ReduceType::MAX>(part, (i + 1) * eighth, (i + 1) * eighth, source, i * eighth);
                t.Statistic(i) -= mean;
                t.Statistic(i) *= weight;
                part += t.Statistic(i);
                max = Max(max, part);
            }
            // `part` becomes how far this tile's mean lies from the new running mean, and `decay` the old maximum.
            part = 0.f;
            if (update) {
                rows.Load(sum, inMean, false);
                rows.Load(decay, *io.inMax, false);
                part = mean;
                mean = PlusProduct(sum, given.loopCnt - 1.f);
                mean *= 1.f / given.loopCnt;
                part -= mean;
                part *= weight;
                sum -= mean;
                decay = PlusProduct(sum, weight);
                max += part;
                max = Max(max, decay);
                decay -= max;
                decay = Exp(decay);
                rows.Load(sum, *io.inSum, false);
                sum *= decay;
                rows.Store(*io.expMax, decay, false);
            } else {
                sum = 0.f;
            }
            rows.Store(outMean, mean, false);
            rows.Store(*io.max, max, false);
            max -= part;
            for (int i = 0; i < EIGHTHS; i++) {
                t.Statistic(i) -= max;
                rows.Reduce<ReduceType::SUM>(
                    part, (i + 1) * eighth, (i + 1) * eighth,
                    [&](const Piece& p) {
                        p(t[1]) = source(p) + p.Spread(t.Statistic(i));
                        p(t[1]) = Exp(p(t[1]));
                        return p(Matrix{dst, width}) = p(t[1]), p(t[1]);
                    },
                    i * eighth);
                sum += part;
            }
            rows.Store(*io.sum, sum, false);
        });
    }
}

template <typename T>
ASCENDC_OUTLINED void SoftmaxGradient(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                                      Work work, SoftShape shape, bool front) {
    ASCENDC_TYPES(SoftmaxGrad, T, half, float);
    ASCENDC_VECTOR_ONLY {
        const Call call;
        Rows rows = shape.Plan<T>(Needs::SoftMax, work);
        const Registers& t = rows.t;
        const Floats dot = t.Statistic(0);
        rows.EachBatch([&] {
            rows.Reduce<ReduceType::SUM>(dot, shape.length, shape.length, [&](const Piece& p) {
                p(t[1]) = Widened(p(shape(grad)), p(t[1])) * Widened(p(shape(src)), p(t[2]));
                return p(t[1]);
            });
            if (front) return rows.Store(dst, dot, false);
            rows.EachPiece(shape.width, [&](const Piece& p) {
                const Floats y = Staging(p(shape(dst)), p(t[1]));
                p(t[1]) = Widened(p(shape(grad)), p(t[1])) - p.Spread(dot);
                y = p(t[1]) * Widened(p(shape(src)), p(t[2]));
                p(shape(dst)) = y;
            });
        });
    }
}

}  // namespace Lowering::HighLevel

// `V` is the type of the matrix and `U` that of the statistics. Kernels name either one as `T`.
#define ASCENDC_SOFT_OPTIONS \
    bool isBasicBlock = false, bool isDataFormatNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG
#define ASCENDC_SOFT_TENSORS \
    const LocalTensor<V>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max, const LocalTensor<V>& src
#define ASCENDC_SOFT_EARLIER const LocalTensor<V>& expMax, const LocalTensor<U>& inSum, const LocalTensor<U>& inMax
#define ASCENDC_SOFT_SHAPE const SoftMaxTiling& tiling, const SoftMaxShapeInfo& info = {}
#define ASCENDC_SOFT_HEAD(...) (typename T = void, __VA_ARGS__, typename V, typename U)

/// SoftMax, SimpleSoftMax, LogSoftMax: for half and float, ND or NZ, computed in float. `LogSoftMax` is to base ten
ASCENDC_TWO_FORMS(SoftMax, ASCENDC_SOFT_HEAD(bool isReuseSource = false, ASCENDC_SOFT_OPTIONS), (ASCENDC_SOFT_TENSORS),
                  (ASCENDC_SOFT_SHAPE), {
                      HighLevel::Softmax<HighLevel::Soft::NORMALISED, V, U>(
                          dst, src, work, HighLevel::ShapeOf(src, tiling, info, isDataFormatNZ, config), {&sum, &max});
                  })
ASCENDC_TWO_FORMS(SoftMax,
                  (typename T, bool isReuseSource = false, bool isBasicBlock = false,
                   const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG),
                  (ASCENDC_DST_SRC), (ASCENDC_SOFT_SHAPE), {
                      HighLevel::Softmax<HighLevel::Soft::NORMALISED, T, T>(
                          dst, src, work, HighLevel::ShapeOf(src, tiling, info, false, config), {});
                  })
ASCENDC_TWO_FORMS(SimpleSoftMax, ASCENDC_SOFT_HEAD(bool isReuseSource = false, ASCENDC_SOFT_OPTIONS),
                  (ASCENDC_SOFT_TENSORS), (ASCENDC_SOFT_SHAPE), {
                      HighLevel::Softmax<HighLevel::Soft::FROM_STATISTICS, V, U>(
                          dst, src, work, HighLevel::ShapeOf(src, tiling, info, isDataFormatNZ, config),
                          {nullptr, nullptr, &sum, &max});
                  })
ASCENDC_TWO_FORMS(LogSoftMax, ASCENDC_SOFT_HEAD(bool isReuseSource = false, bool isDataFormatNZ = false),
                  (ASCENDC_SOFT_TENSORS), (const LogSoftMaxTiling& tiling, const SoftMaxShapeInfo& info = {}), {
                      HighLevel::Softmax<HighLevel::Soft::LOGARITHMS, V, U>(
                          dst, src, work, HighLevel::ShapeOf(src, tiling, info, isDataFormatNZ), {&sum, &max});
                  })

/// SoftmaxFlash, SoftmaxFlashV2: a softmax over one more tile of each row
ASCENDC_TWO_FORMS(SoftmaxFlash, ASCENDC_SOFT_HEAD(bool isReuseSource = false, bool isBasicBlock = false),
                  (ASCENDC_SOFT_TENSORS, ASCENDC_SOFT_EARLIER),
                  (const SoftMaxTiling& tiling, bool isUpdate = false, const SoftMaxShapeInfo& info = {}), {
                      HighLevel::Flash<HighLevel::Soft::NORMALISED, V, U>(
                          dst, src, work, HighLevel::ShapeOf(src, tiling, info, false),
                          {&sum, &max, &inSum, &inMax, &expMax}, isUpdate);
                  })
#define ASCENDC_FLASH_V2(TENSORS, rowMax)                                                                         \
    ASCENDC_TWO_FORMS(SoftmaxFlashV2,                                                                             \
                      ASCENDC_SOFT_HEAD(bool isUpdate = false, bool isReuseSource = false, ASCENDC_SOFT_OPTIONS), \
                      (ASCENDC_UNWRAP TENSORS, ASCENDC_SOFT_EARLIER), (ASCENDC_SOFT_SHAPE), {                     \
                          HighLevel::Flash<HighLevel::Soft::EXPONENTIALS, V, U>(                                  \
                              dst, src, work, HighLevel::ShapeOf(src, tiling, info, isDataFormatNZ, config),      \
                              {&sum, &max, &inSum, &inMax, &expMax, rowMax}, isUpdate);                           \
                      })
ASCENDC_FLASH_V2((ASCENDC_SOFT_TENSORS), nullptr)
ASCENDC_FLASH_V2((const LocalTensor<V>& dst, const LocalTensor<U>& rowMax, const LocalTensor<U>& sum,
                  const LocalTensor<U>& max, const LocalTensor<V>& src),
                 &rowMax)

/// SoftmaxFlashV3: with shifts by running means, for half with float statistics and rows in multiples of 128
ASCENDC_TWO_FORMS(SoftmaxFlashV3,
                  (typename T, typename U, bool isUpdate = false, bool isReuseSource = false, ASCENDC_SOFT_OPTIONS),
                  (const LocalTensor<T>& dst, const LocalTensor<U>& mean, const LocalTensor<U>& sum,
                   const LocalTensor<U>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                   const LocalTensor<U>& inMean, const LocalTensor<U>& inSum, const LocalTensor<U>& inMax),
                  (const SoftMaxTiling&, const SoftMaxParams& params), {
                      ASCENDC_TYPES(SoftmaxFlashV3, T, half);
                      HighLevel::ShiftedFlash<T, U>(dst, src, work, params, {&sum, &max, &inSum, &inMax, &expMax}, mean,
                                                    inMean, isUpdate);
                  })

/// SoftmaxGrad, SoftmaxGradFront: the gradient, or only each row's sum of `grad` times `src`
#define ASCENDC_GRAD_TENSORS (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src)
ASCENDC_TWO_FORMS(SoftmaxGrad, (typename T, bool isReuseSource = false, bool isDataFormatNZ = false),
                  ASCENDC_GRAD_TENSORS,
                  (const SoftMaxTiling& tiling, bool isFront = false, const SoftMaxShapeInfo& info = {}), {
                      HighLevel::SoftmaxGradient(dst, grad, src, work,
                                                 HighLevel::ShapeOf(src, tiling, info, isDataFormatNZ), isFront);
                  })
ASCENDC_TWO_FORMS(SoftmaxGradFront, (typename T, bool isBasicBlock = false, bool isDataFormatNZ = false),
                  ASCENDC_GRAD_TENSORS, (ASCENDC_SOFT_SHAPE), {
                      HighLevel::SoftmaxGradient(dst, grad, src, work,
                                                 HighLevel::ShapeOf(src, tiling, info, isDataFormatNZ), true);
                  })

#undef ASCENDC_GRAD_TENSORS
#undef ASCENDC_FLASH_V2
#undef ASCENDC_SOFT_HEAD
#undef ASCENDC_SOFT_SHAPE
#undef ASCENDC_SOFT_EARLIER
#undef ASCENDC_SOFT_TENSORS
#undef ASCENDC_SOFT_OPTIONS

/// AdjustSoftMaxRes: fills the rows whose maximum has the bits `from`, and says whether there were any
template <typename T, typename U, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
inline bool AdjustSoftMaxRes(const LocalTensor<T>& result, const LocalTensor<U>& max, const uint32_t from, const T to,
                             const SoftMaxShapeInfo& info) {
    using namespace Lowering;
    bool found = false;
    if ASCEND_IS_AIV {
        const HighLevel::Call call;
        const int64_t run = isDataFormatNZ ? BLOCK_CUBE : info.srcK;
        Order<HardEvent::V_S>();
        for (int64_t row = 0; row < info.srcM; row++) {
            if (BitsOf(max.GetValue(stepSizeMode == 0 ? row * PER_BLOCK<U> : row)) != static_cast<Word<U>>(from))
                continue;
            found = true;
            for (int64_t column = 0; column < info.srcK; column += run)
                Duplicate(result[column * info.srcM + row * run], to, run);
        }
        Order<HardEvent::S_V>();
        PipeBarrier<PIPE_V>();
    }
    return found;
}

}  // namespace AscendC
