// High level: softmax
#pragma once

#include "exponential.h"
#include "softmax_terms.h"

namespace AscendC {

/// SoftMaxParams: the shape and weights of `SoftmaxFlashV3`
struct SoftMaxParams {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
    float alpha = 0.9375f;
};

namespace DavsimLowering::DavsimHighLevel {

// The statistics that a call reads and writes. Null for those that it has not.
template <typename T, typename S>
struct SoftStatistics {
    const LocalTensor<S>* sum = nullptr, *max = nullptr, *inSum = nullptr, *inMax = nullptr;
    const LocalTensor<T>* expMax = nullptr;
    const LocalTensor<S>* rowMax = nullptr;
};

enum class Soft { NORMALISED, EXPONENTIALS, LOGARITHMS, FROM_STATISTICS };

template <Soft kind, typename T, typename S>
ASCENDC_OUTLINED void Softmax(ASCENDC_DST_SRC, Work work, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& info,
                              SoftOptions options, SoftStatistics<T, S> io) {
    ASCENDC_TYPES(A softmax, T, half, float);
    ASCENDC_TYPES(A statistic of a softmax, S, T, float);
    ASCENDC_VECTOR_ONLY {
        constexpr bool wide = __is_same(T, float);
        const SoftShape shape = ShapeOf<T, S>(src, work, tiling, info, options);
        if (io.rowMax && !shape.packed)
            work.Reject("computes nothing with outReduceMax, unless its mode is SOFTMAX_OUTPUT_WITHOUT_BRC");
        if (kind != Soft::FROM_STATISTICS && !options.update) io = {io.sum, io.max};
        const bool readsAtOnce = kind == Soft::FROM_STATISTICS && wide && !options.basic;
        Call call(shape.work, shape.use,
                  {shape.Whole(dst), shape.Whole(src), shape.Statistic(io.sum), shape.Statistic(io.max),
                   shape.Statistic(io.inSum), shape.Statistic(io.inMax), shape.Statistic(io.expMax),
                   shape.Statistic(io.rowMax)},
                  readsAtOnce ? Edge::OPEN : Edge::BARRIER, options.fractal ? shape.Whole(src) : Extent{});
        if (kind == Soft::LOGARITHMS) call.Apart(shape.Whole(dst), shape.Whole(src), InPlace::HARMLESS);

        // Floats wait in `dst` for the division. Halves are computed again, so that they are rounded once.
        constexpr bool kept = kind == Soft::EXPONENTIALS || (kind == Soft::NORMALISED && wide);
        Rows rows = shape.Plan<T>({kept && wide ? 1 : 2, false, options.update ? 4 : 2}, call.room);
        const Registers& t = rows.t;
        const Floats max = t.Statistic(0), sum = t.Statistic(1), decay = t.Statistic(2), earlier = t.Statistic(3);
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
                        y *= LOG10_OF_E;
                    } else {
                        y = (kept ? y : exponentials(p)) / p.Spread(sum);
                    }
                    p(shape(dst)) = y;
                });
        });
        if (options.reuse && wide) call.Spoil(shape.Whole(src), {shape.Whole(dst)});
        if (shape.packed || (options.fractal && !shape.hasTail)) return;
        const Extent sums = shape.Statistic(io.sum);
        if (kind == Soft::EXPONENTIALS) call.LeaveOpen(options.fractal ? sums.LastBlock() : sums);
        else if (options.fractal) call.LeaveOpen(shape.LastRow(dst));
        else if (options.basic) call.LeaveOpen(wide || kind != Soft::NORMALISED ? Extent{} : shape.LastRow(dst));
        else if (options.family != Family::FLASH && (kind != Soft::FROM_STATISTICS || wide))
            call.LeaveOpen(shape.Whole(dst));
    }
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
ASCENDC_OUTLINED void ShiftedFlash(ASCENDC_DST_SRC, Work work, const SoftMaxTiling& tiling, SoftMaxParams given,
                                   SoftStatistics<T, S> io, const LocalTensor<S>& outMean, const LocalTensor<S>& inMean,
                                   bool update) {
    ASCENDC_VECTOR_ONLY {
        const SoftShape shape = ShapeOf<T, S>(src, work, tiling, {given.srcM, given.srcK, given.oriSrcM, given.oriSrcK},
                                              {Family::FLASH_V3});
        const int64_t width = shape.width, eighth = width / EIGHTHS;
        if (width < EIGHTHS * LANES || given.splitMeanCnt != EIGHTHS)
            return Refuse("needs 512 columns or more, in 8 parts");
        if (eighth % PER_BLOCK<T> != 0) return NotModelled("SoftmaxFlashV3 on rows that are no multiple of 128");
        if (shape.length != width) return NotModelled("SoftmaxFlashV3 on padded rows");
        if (!update) io = {io.sum, io.max};
        const Call call(work, shape.use,
                        {shape.Whole(dst), shape.Whole(src), shape.Statistic(&outMean), shape.Statistic(io.sum),
                         shape.Statistic(io.max), shape.Statistic(update ? &inMean : nullptr),
                         shape.Statistic(io.inSum), shape.Statistic(io.inMax), shape.Statistic(io.expMax)},
                        Edge::BARRIER);
        Rows rows({3, false, 13}, call.room, shape.rows, width, Bytes<T>(width), LANES);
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
                                      Work work, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& info, bool basic,
                                      bool fractal, bool front) {
    ASCENDC_TYPES(SoftmaxGrad, T, half, float);
    ASCENDC_VECTOR_ONLY {
        const SoftShape shape =
            ShapeOf<T, T>(src, work, tiling, info, {Family::GRADIENT, basic, fractal, {}, false, front});
        const Extent result = front ? shape.Statistic(&dst) : shape.Whole(dst);
        Call call(work, shape.use, {result, shape.Whole(grad), shape.Whole(src)},
                  basic && !fractal ? Edge::BARRIER : Edge::OPEN);
        if (!fractal && !(front && __is_same(T, float))) call.LeaveOpen(result);
        if (fractal && shape.hasTail) call.LeaveOpen(front ? result.LastBlock() : shape.LastRow(dst));
        Rows rows = shape.Plan<T>({3, false, 1}, call.room);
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

}  // namespace DavsimLowering::DavsimHighLevel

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
                      DavsimHighLevel::Softmax<DavsimHighLevel::Soft::NORMALISED, V, U>(
                          dst, src, work, tiling, info,
                          {DavsimHighLevel::Family::PLAIN, isBasicBlock, isDataFormatNZ, config}, {&sum, &max});
                  })
ASCENDC_TWO_FORMS(SoftMax,
                  (typename T, bool isReuseSource = false, bool isBasicBlock = false,
                   const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG),
                  (ASCENDC_DST_SRC), (ASCENDC_SOFT_SHAPE), {
                      DavsimHighLevel::SoftOptions options{DavsimHighLevel::Family::WITHOUT_STATISTICS, isBasicBlock, false,
                                                     config};
                      options.reuse = isReuseSource;
                      DavsimHighLevel::Softmax<DavsimHighLevel::Soft::NORMALISED, T, T>(dst, src, work, tiling, info, options, {});
                  })
ASCENDC_TWO_FORMS(SimpleSoftMax, ASCENDC_SOFT_HEAD(bool isReuseSource = false, ASCENDC_SOFT_OPTIONS),
                  (ASCENDC_SOFT_TENSORS), (ASCENDC_SOFT_SHAPE), {
                      DavsimHighLevel::Softmax<DavsimHighLevel::Soft::FROM_STATISTICS, V, U>(
                          dst, src, work, tiling, info,
                          {DavsimHighLevel::Family::SIMPLE, isBasicBlock, isDataFormatNZ, config},
                          {nullptr, nullptr, &sum, &max});
                  })
ASCENDC_TWO_FORMS(LogSoftMax, ASCENDC_SOFT_HEAD(bool isReuseSource = false, bool isDataFormatNZ = false),
                  (ASCENDC_SOFT_TENSORS), (const LogSoftMaxTiling&, const SoftMaxShapeInfo& info = {}), {
                      DavsimHighLevel::Softmax<DavsimHighLevel::Soft::LOGARITHMS, V, U>(
                          dst, src, work, {}, info, {DavsimHighLevel::Family::LOGARITHMIC, false, isDataFormatNZ},
                          {&sum, &max});
                  })

/// SoftmaxFlash, SoftmaxFlashV2: a softmax over one more tile of each row
ASCENDC_TWO_FORMS(SoftmaxFlash, ASCENDC_SOFT_HEAD(bool isReuseSource = false, bool isBasicBlock = false),
                  (ASCENDC_SOFT_TENSORS, ASCENDC_SOFT_EARLIER),
                  (const SoftMaxTiling& tiling, bool isUpdate = false, const SoftMaxShapeInfo& info = {}), {
                      DavsimHighLevel::Softmax<DavsimHighLevel::Soft::NORMALISED, V, U>(
                          dst, src, work, tiling, info, {DavsimHighLevel::Family::FLASH, false, false, {}, isUpdate},
                          {&sum, &max, &inSum, &inMax, &expMax});
                  })
#define ASCENDC_FLASH_V2(TENSORS, rowMax)                                                                         \
    ASCENDC_TWO_FORMS(SoftmaxFlashV2,                                                                             \
                      ASCENDC_SOFT_HEAD(bool isUpdate = false, bool isReuseSource = false, ASCENDC_SOFT_OPTIONS), \
                      (ASCENDC_UNWRAP TENSORS, ASCENDC_SOFT_EARLIER), (ASCENDC_SOFT_SHAPE), {                     \
                          DavsimHighLevel::Softmax<DavsimHighLevel::Soft::EXPONENTIALS, V, U>(                                \
                              dst, src, work, tiling, info,                                                       \
                              {DavsimHighLevel::Family::FLASH_V2, isBasicBlock, isDataFormatNZ, config, isUpdate},      \
                              {&sum, &max, &inSum, &inMax, &expMax, rowMax});                                     \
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
                  (const SoftMaxTiling& tiling, const SoftMaxParams& params), {
                      ASCENDC_TYPES(SoftmaxFlashV3, T, half);
                      ASCENDC_TYPES(A statistic of SoftmaxFlashV3, U, float);
                      DavsimHighLevel::ShiftedFlash<T, U>(dst, src, work, tiling, params,
                                                    {&sum, &max, &inSum, &inMax, &expMax}, mean, inMean, isUpdate);
                  })

/// SoftmaxGrad, SoftmaxGradFront: the gradient, or only each row's sum of `grad` times `src`
#define ASCENDC_GRAD_TENSORS (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src)
ASCENDC_TWO_FORMS(SoftmaxGrad, (typename T, bool isReuseSource = false, bool isDataFormatNZ = false),
                  ASCENDC_GRAD_TENSORS,
                  (const SoftMaxTiling& tiling, bool isFront = false, const SoftMaxShapeInfo& info = {}), {
                      DavsimHighLevel::SoftmaxGradient(dst, grad, src, work, tiling, info, false, isDataFormatNZ, isFront);
                  })
ASCENDC_TWO_FORMS(SoftmaxGradFront, (typename T, bool isBasicBlock = false, bool isDataFormatNZ = false),
                  ASCENDC_GRAD_TENSORS, (ASCENDC_SOFT_SHAPE), {
                      DavsimHighLevel::SoftmaxGradient(dst, grad, src, work, tiling, info, isBasicBlock, isDataFormatNZ,
                                                 true);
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
    using namespace DavsimLowering;
    bool found = false;
    if ASCEND_IS_AIV {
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
        StopCounting();
    }
    return found;
}

}  // namespace AscendC
