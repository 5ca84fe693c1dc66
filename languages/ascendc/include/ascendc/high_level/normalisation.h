// High level: normalisation
#pragma once

#include "norm_terms.h"
#include "options.h"
#include "rows.h"

namespace AscendC {

/// LayerNormPara, LayerNormConfig, NormalizePara, NormalizeConfig: shapes and options
struct LayerNormPara {
    uint32_t aLength, rLength, rLengthWithPadding;
};
struct NormalizePara {
    uint32_t aLength, rLength, rLengthWithPadding;
};
struct LayerNormConfig {
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
constexpr LayerNormConfig LNCFG_NORM;
constexpr NormalizeConfig NLCFG_NORM, NLCFG_NOBETA{ReducePattern::AR, -1, true},
    NLCFG_NOGAMMA{ReducePattern::AR, -1, false, true}, NLCFG_NOOPT{ReducePattern::AR, -1, true, true};

namespace DavsimLowering::DavsimHighLevel {

// A division, since the chip only estimates a reciprocal square root.
DAVSIM_INLINE void InverseDeviation(const Floats& scale, const Floats& variance, float epsilon, const Floats& spare) {
    spare = variance + epsilon;
    spare = Sqrt(spare);
    scale = 1.f;
    scale /= spare;
}

// y = y * gamma + beta. Either may be null.
template <typename U>
DAVSIM_INLINE void Affine(const Floats& y, const Piece& p, const LocalTensor<U>* gamma, const LocalTensor<U>* beta,
                          const Floats& spare) {
    if (gamma) y *= Widened(p(*gamma), spare);
    if (beta) y += Widened(p(*beta), spare);
}

// The tensors of a layer norm. Null for those that the call has not.
template <typename T, typename U, typename S>
struct NormTensors {
    const LocalTensor<U>* gamma, *beta;
    const LocalTensor<S>* mean = nullptr, *variance = nullptr, *inverseDeviation = nullptr;
    const LocalTensor<T>* residual = nullptr;  // Then `src` times `alpha` plus this is normalised.
    float alpha = 1;
    InPlace inPlace = InPlace::ALLOWED;
    bool reuse = false;
};

enum class Centre { NONE, COMPUTED, GIVEN };

// `shapeOf()` checks the tiling, which only a vector core reads.
template <Centre centre, typename T, typename U, typename S, typename F>
ASCENDC_OUTLINED void NormaliseRows(ASCENDC_DST_SRC, Work work, float epsilon, NormTensors<T, U, S> io, F shapeOf) {
    ASCENDC_TYPES(A normalisation, T, half, float);
    ASCENDC_TYPES(The gamma of a normalisation, U, T, float);
    ASCENDC_VECTOR_ONLY {
        constexpr bool wide = __is_same(T, float), centres = centre != Centre::NONE;
        const NormShape shape = shapeOf();
        const int64_t count = shape.rows * shape.width;
        const Extent out = Of(dst, count), in = Of(src, count), means = Of(io.mean, shape.rows);
        const Extent variances = Of(io.variance, shape.rows), scales = Of(io.inverseDeviation, shape.rows);
        const Call call(work, shape.use,
                        {out, in, means, variances, scales, Of(io.residual, count), Of(io.gamma, shape.length),
                         Of(io.beta, shape.length)},
                        Edge::OPEN);
        // With `isReuseSource`, each round overwrites the start of the source, where the first one's result would be.
        const bool consumes = io.reuse && wide;
        call.Apart(out, in, consumes && shape.inRounds ? InPlace::WRONG : io.inPlace);
        if (centre == Centre::COMPUTED && !io.residual)
            for (const Extent& statistic : {means, variances, scales}) call.Apart(statistic, in, InPlace::WRONG);

        // The squares of a single block need no register of their own.
        const int registers = !wide && io.residual ? 3 : wide && !centres && shape.width <= PER_BLOCK<T> ? 1 : 2;
        Rows rows({registers, false, centres ? 2 : 1}, call.room, shape.rows, shape.width, Bytes<T>(shape.width),
                  PER_BLOCK<T>);
        const Registers& t = rows.t;
        const Floats scale = t.Statistic(0), mean = t.Statistic(1), squares = t[registers > 1 ? 1 : 0];
        const auto source = [&](const Piece& p) {
            const Floats x = Widened(p(Matrix{src, shape.width}), p(t[1]));
            if (!io.residual) return x;
            p(t[1]) = x * io.alpha;
            p(t[1]) += Widened(p(Matrix{*io.residual, shape.width}), p(t[2]));
            return p(t[1]);
        };
        const auto centred = [&](const Piece& p) {
            if constexpr (centre == Centre::NONE) return source(p);
            else return p(t[1]) = source(p) - p.Spread(mean), p(t[1]);
        };
        rows.EachBatch([&] {
            if constexpr (centre == Centre::GIVEN) {
                rows.Load(mean, *io.mean, true);
                rows.Load(scale, *io.variance, true);
            } else {
                if constexpr (centre == Centre::COMPUTED) {
                    rows.Reduce<ReduceType::SUM>(mean, shape.summed, shape.summed, source);
                    mean *= 1.f / shape.length;
                    if (io.mean) rows.Store(*io.mean, mean, true);
                }
                rows.Reduce<ReduceType::SUM>(scale, shape.summed, shape.summed, [&](const Piece& p) {
                    const Floats x = centred(p);
                    return p(squares) = x * x, p(squares);
                });
                scale *= 1.f / shape.length;
                if (io.variance) rows.Store(*io.variance, scale, true);
            }
            InverseDeviation(scale, scale, epsilon, t[0]);
            if (io.inverseDeviation) rows.Store(*io.inverseDeviation, scale, true);
            rows.EachPiece(shape.width, [&](const Piece& p) {
                const Floats y = Staging(p(Matrix{dst, shape.width}), p(t[1]));
                y = centred(p) * p.Spread(scale);
                Affine(y, p, io.gamma, io.beta, p(t[0]));
                p(Matrix{dst, shape.width}) = y;
            });
        });
        if (consumes) call.Spoil(in, {out});
    }
}

// y = y * gamma[index] + beta[index], through the scalar unit.
template <typename T>
DAVSIM_INLINE void ScalarAffine(const Floats& y, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
                                int64_t index) {
    y *= static_cast<float>(gamma.GetValue(index));
    y += static_cast<float>(beta.GetValue(index));
}

#define ASCENDC_NORM_TENSORS                                                                                          \
    const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance, const LocalTensor<T>& src, \
        const LocalTensor<T>& gamma, const LocalTensor<T>& beta

// A row is one group. Its channels may be padded, so each is reduced on its own.
template <typename T>
ASCENDC_OUTLINED void NormaliseGroups(ASCENDC_NORM_TENSORS, Work work, float epsilon, const GroupNormTiling& tiling,
                                      bool reuse) {
    ASCENDC_VECTOR_ONLY {
        const int64_t pitch = tiling.hwAlignSize, width = tiling.d * pitch, groups = tiling.n * tiling.g;
        const Extent out = Of(dst, groups * width), in = Of(src, groups * width);
        Call call(work, GroupNormUse<T>(work, tiling, reuse),
                  {out, in, Of(mean, groups), Of(variance, groups), Of(gamma, tiling.c), Of(beta, tiling.c)},
                  Edge::BARRIER, __is_same(T, float) && !tiling.smallShape ? in : Extent{});
        if (__is_same(T, half)) call.LeaveOpen(Of(variance, groups));
        const ScalarReads reads;
        Rows rows({2, false, 3}, call.room, groups, width, 0, PER_BLOCK<T>);
        const Registers& t = rows.t;
        const Floats centre = t.Statistic(0), scale = t.Statistic(1), part = t.Statistic(2);
        const auto source = [&](const Piece& p) { return Widened(p(Matrix{src, width}), p(t[1])); };
        const auto average = [&](const Floats& total, auto values) {
            const int64_t step = pitch == tiling.hw ? width : pitch;
            for (int64_t from = 0; from < width; from += step) {
                const int64_t to = from + step - (pitch - tiling.hw);
                rows.Reduce<ReduceType::SUM>(from == 0 ? total : part, to, to, values, from);
                if (from > 0) total += part;
            }
            total *= 1.f / (tiling.d * tiling.hw);
        };
        rows.TakeSingly();
        rows.EachBatch([&] {
            average(centre, source);
            average(scale, [&](const Piece& p) {
                p(t[1]) = source(p) - p.Spread(centre);
                return p(t[1]) *= p(t[1]), p(t[1]);
            });
            rows.Store(mean, centre, true);
            rows.Store(variance, scale, true);
            InverseDeviation(scale, scale, epsilon, t[0]);
            for (int64_t channel = 0, to = pitch; channel < tiling.d; channel++, to += pitch) {
                rows.EachPiece(to - pitch, to, to, [&](const Piece& p) {
                    const Floats y = Staging(p(Matrix{dst, width}), p(t[1]));
                    y = source(p) - p.Spread(centre);
                    y *= p.Spread(scale);
                    ScalarAffine(y, gamma, beta, rows.first % tiling.g * tiling.d + channel);
                    p(Matrix{dst, width}) = y;
                });
            }
        });
        if (reuse && __is_same(T, float)) call.Spoil(in, {out});
    }
}

template <typename T>
ASCENDC_OUTLINED void NormaliseColumns(ASCENDC_NORM_TENSORS, Work work, float epsilon, const BatchNormTiling& tiling,
                                       bool basic) {
    ASCENDC_VECTOR_ONLY {
        const int64_t count = tiling.originalBLength, width = tiling.meanVarSize;
        const Call call(work, BatchNormUse<T>(work, tiling, basic),
                        {Of(dst, count * width), Of(src, count * width), Of(mean, width), Of(variance, width),
                         Of(gamma, count), Of(beta, count)},
                        Edge::BARRIER, Of(src, count * width));
        const ScalarReads reads;
        InParts<T>({3}, call.room, {}, width, [&](const Registers& t, int64_t first) {
            const Floats centre = t[0], scale = t[1], x = t[2];
            const auto source = [&](int64_t row) { return Widened(From<float>(src, row * width + first), x); };
            centre = 0.f;
            scale = 0.f;
            for (int64_t row = 0; row < count; row++) centre += source(row);
            centre *= 1.f / count;
            for (int64_t row = 0; row < count; row++) x = source(row) - centre, scale = PlusProduct(x, x);
            scale *= 1.f / count;
            From<float>(mean, first) = centre;
            From<float>(variance, first) = scale;
            InverseDeviation(scale, scale, epsilon, x);
            for (int64_t row = 0; row < count; row++) {
                const Floats y = Staging(From<float>(dst, row * width + first), x);
                y = source(row) - centre;
                y *= scale;
                ScalarAffine(y, gamma, beta, row);
                From<float>(dst, row * width + first) = y;
            }
        });
    }
}

// With g = dy * gamma and n the normalised input: dx = (g - mean(g) - n (mean(g n))) / deviation, and a term in
// mean(n), which vanishes if the given mean is exact.
template <typename T>
ASCENDC_OUTLINED void NormGradient(const LocalTensor<T>& dx, const LocalTensor<T>& normalised, const LocalTensor<T>& dy,
                                   const LocalTensor<T>& x, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                                   const LocalTensor<T>& gamma, Work work, float epsilon,
                                   const LayerNormGradTiling& tiling, bool reuse) {
    ASCENDC_VECTOR_ONLY {
        const NormShape shape = NormGradientShape<T>(work, tiling, reuse);
        const int64_t count = shape.rows * shape.width;
        const Call call(work, shape.use,
                        {Of(dx, count), Of(normalised, count), Of(dy, count), Of(x, count), Of(variance, shape.rows),
                         Of(mean, shape.rows), Of(gamma, shape.width)},
                        Edge::OPEN);
        Rows rows({4, false, 4}, call.room, shape.rows, shape.width, Bytes<T>(shape.width), PER_BLOCK<T>);
        const Registers& t = rows.t;
        const Floats centre = t.Statistic(0), scale = t.Statistic(1), slope = t.Statistic(2), shift = t.Statistic(3);
        const auto n = [&](const Piece& p) {
            p(t[1]) = Widened(p(Matrix{x, shape.width}), p(t[1])) - p.Spread(centre);
            return p(t[1]) *= p.Spread(scale), p(t[1]);
        };
        const auto g = [&](const Piece& p) {
            return p(t[2]) = Widened(p(Matrix{dy, shape.width}), p(t[2])) * Widened(p(gamma), p(t[3])), p(t[2]);
        };
        const auto residue = [&](const Piece& p) {
            const Floats r = g(p);
            p(t[3]) = n(p) * p.Spread(slope);
            return r -= p(t[3]), r;
        };
        rows.EachBatch([&] {
            rows.Load(centre, mean, true);
            rows.Load(scale, variance, true);
            InverseDeviation(scale, scale, epsilon, t[0]);
            rows.Reduce<ReduceType::SUM>(slope, shape.summed, shape.summed,
                                         [&](const Piece& p) { return p(t[2]) = g(p) * n(p), p(t[2]); });
            slope *= 1.f / shape.length;
            rows.Reduce<ReduceType::SUM>(shift, shape.summed, shape.summed, residue);
            shift *= 1.f / shape.length;
            rows.EachPiece(shape.width, [&](const Piece& p) {
                const Floats r = residue(p);
                r -= p.Spread(shift);
                r *= p.Spread(scale);
                p(Matrix{dx, shape.width}) = r;
                p(Matrix{normalised, shape.width}) = p(t[1]);
            });
        });
        if (!reuse || !__is_same(T, float)) return;
        for (const Extent& source : {Of(dy, count), Of(x, count)})
            call.Spoil(source, {Of(dx, count), Of(normalised, count)});
    }
}

template <typename T>
ASCENDC_OUTLINED void AffineGradient(const LocalTensor<T>& dGamma, const LocalTensor<T>& dBeta,
                                     const LocalTensor<T>& normalised, const LocalTensor<T>& dy, Work work,
                                     const LayerNormGradBetaTiling& tiling, bool reuse) {
    ASCENDC_VECTOR_ONLY {
        const NormShape shape = AffineGradientShape<T>(work, tiling, reuse);
        const int64_t count = shape.rows * shape.width;
        const Extent results[] = {Of(dGamma, shape.length), Of(dBeta, shape.length)};
        const Call call(work, shape.use, {results[0], results[1], Of(normalised, count), Of(dy, count)}, Edge::OPEN);
        // Floats are added up in the destinations, unless those lie over the sources.
        bool direct = __is_same(T, float);
        for (const Extent& result : results)
            direct &= !result.Overlaps(Of(normalised, count)) && !result.Overlaps(Of(dy, count));
        InParts<T>(direct ? Need{} : WithSources<T>({2}, 2), call.room, {}, shape.length,
                   [&](const Registers& t, int64_t first) {
                       const Floats gammas = direct ? Staging(From(dGamma, first), t[0]) : t[0];
                       const Floats betas = direct ? Staging(From(dBeta, first), t[1]) : t[1];
                       gammas = 0.f;
                       betas = 0.f;
                       for (int64_t at = first; at < count; at += shape.width) {
                           const Floats gradient = Widened(From<float>(dy, at), t[2]);
                           gammas = PlusProduct(gradient, Widened(From<float>(normalised, at), t[3]));
                           betas += gradient;
                       }
                       From<float>(dGamma, first) = gammas;
                       From<float>(dBeta, first) = betas;
                   });
        if (reuse && __is_same(T, float)) call.Spoil(Of(normalised, count), {results[0], results[1]});
    }
}

}  // namespace DavsimLowering::DavsimHighLevel

/// RmsNorm, LayerNorm, Normalize, DeepNorm: of each row, for half and float, computed in float
ASCENDC_TWO_FORMS(RmsNorm, (typename T, bool isBasicBlock = false), (ASCENDC_DST_SRC, const LocalTensor<T>& gamma),
                  (const T epsilon, const RmsNormTiling& tiling), {
                      DavsimHighLevel::NormaliseRows<DavsimHighLevel::Centre::NONE, T, T, T>(
                          dst, src, work, epsilon, {&gamma, nullptr},
                          [&] { return DavsimHighLevel::RmsNormShape<T>(work, tiling, isBasicBlock); });
                  })

ASCENDC_TWO_FORMS(LayerNorm, (typename T, bool isReuseSource = false), (ASCENDC_NORM_TENSORS),
                  (const T epsilon, const LayerNormTiling& tiling), {
                      DavsimHighLevel::NormTensors<T, T, T> io{&gamma, &beta, &mean, &variance};
                      io.reuse = isReuseSource;
                      DavsimHighLevel::NormaliseRows<DavsimHighLevel::Centre::COMPUTED>(dst, src, work, epsilon, io, [&] {
                          return DavsimHighLevel::LayerNormShape<T>(work, tiling, isReuseSource, true);
                      });
                  })

ASCENDC_TWO_FORMS(LayerNorm,
                  (typename U, typename T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM),
                  (const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& rstd,
                   const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta,
                   const float epsilon),
                  (const LayerNormPara& p, const LayerNormSeparateTiling& tiling), {
                      static_assert(!config.isOnlyOutput, "LayerNorm does not take isOnlyOutput on A2 and A3");
                      if (!config.isOutputRstd)
                          DavsimLowering::Note(
                              "LayerNorm ignores isOutputRstd = false, as on A2 and A3: it gives no variance");
                      DavsimHighLevel::NormTensors<T, U, float> io{config.isNoGamma ? nullptr : &gamma,
                                                             config.isNoBeta ? nullptr : &beta, &mean, nullptr, &rstd};
                      io.inPlace = DavsimHighLevel::InPlace::HARMLESS;
                      DavsimHighLevel::NormaliseRows<DavsimHighLevel::Centre::COMPUTED>(dst, src, work, epsilon, io, [&] {
                          return DavsimHighLevel::SeparateNormShape<U>(work, tiling, p.aLength, p.rLength,
                                                                 p.rLengthWithPadding);
                      });
                  })

ASCENDC_TWO_FORMS(Normalize,
                  (typename U, typename T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM),
                  (const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
                   const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,
                   const LocalTensor<U>& beta),
                  (const float epsilon, const NormalizePara& p), {
                      static_assert(!config.isOnlyOutput && config.reducePattern == ReducePattern::AR,
                                    "Normalize takes only the pattern AR, without isOnlyOutput, on A2 and A3");
                      DavsimHighLevel::NormTensors<T, U, float> io{config.isNoGamma ? nullptr : &gamma,
                                                             config.isNoBeta ? nullptr : &beta, &mean, &variance,
                                                             &rstd};
                      io.inPlace = DavsimHighLevel::InPlace::HARMLESS;
                      DavsimHighLevel::NormaliseRows<DavsimHighLevel::Centre::GIVEN>(dst, src, work, epsilon, io, [&] {
                          return DavsimHighLevel::NormalizeShape<U>(work, p.aLength, p.rLength, p.rLengthWithPadding);
                      });
                  })

// The manual calls the third result the reciprocal of the deviation, but the vendor's example expects the variance.
ASCENDC_TWO_FORMS(DeepNorm, (typename T, bool isReuseSource = false, bool isBasicBlock = false),
                  (const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
                   const LocalTensor<T>& src, const LocalTensor<T>& residual, const LocalTensor<T>& beta,
                   const LocalTensor<T>& gamma),
                  (const T alpha, const T epsilon, const DeepNormTiling& tiling), {
                      DavsimHighLevel::NormTensors<T, T, T> io{&gamma, &beta, &mean, &variance, nullptr, &residual, alpha};
                      io.reuse = isReuseSource;
                      DavsimHighLevel::NormaliseRows<DavsimHighLevel::Centre::COMPUTED>(dst, src, work, epsilon, io, [&] {
                          DavsimHighLevel::RequireBasicBlock(work, isBasicBlock, tiling.hLength);
                          return DavsimHighLevel::LayerNormShape<T>(work, tiling, isReuseSource, isBasicBlock);
                      });
                  })

/// GroupNorm, BatchNorm: for half and float, computed in float
ASCENDC_TWO_FORMS(GroupNorm, (typename T, bool isReuseSource = false), (ASCENDC_NORM_TENSORS),
                  (const T epsilon, const GroupNormTiling& tiling), {
                      ASCENDC_TYPES(GroupNorm, T, half, float);
                      DavsimHighLevel::NormaliseGroups(dst, mean, variance, src, gamma, beta, work, epsilon, tiling,
                                                 isReuseSource);
                  })
ASCENDC_TWO_FORMS(BatchNorm, (typename T, bool isReuseSource = false, bool isBasicBlock = false),
                  (ASCENDC_NORM_TENSORS), (const T epsilon, const BatchNormTiling& tiling), {
                      ASCENDC_TYPES(BatchNorm, T, half, float);
                      DavsimHighLevel::NormaliseColumns(dst, mean, variance, src, gamma, beta, work, epsilon, tiling,
                                                  isBasicBlock);
                  })
#undef ASCENDC_NORM_TENSORS

/// LayerNormGrad, LayerNormGradBeta, LayerNormGradShapeInfo: the gradients of the input, and of gamma and beta
struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};
ASCENDC_TWO_FORMS(LayerNormGrad, (typename T, bool isReuseSource = false),
                  (const LocalTensor<T>& dx, const LocalTensor<T>& normalised, const LocalTensor<T>& dy,
                   const LocalTensor<T>& x, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                   const LocalTensor<T>& gamma),
                  (T epsilon, const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& info = {}), {
                      if (info.dataFormat != DataFormat::ND) DavsimLowering::Refuse("takes only the format ND");
                      ASCENDC_TYPES(LayerNormGrad, T, half, float);
                      DavsimHighLevel::NormGradient(dx, normalised, dy, x, variance, mean, gamma, work, epsilon, tiling,
                                              isReuseSource);
                  })
ASCENDC_TWO_FORMS(LayerNormGradBeta, (typename T, bool isReuseSource = false),
                  (const LocalTensor<T>& dGamma, const LocalTensor<T>& dBeta, const LocalTensor<T>& normalised,
                   const LocalTensor<T>& dy),
                  (const LayerNormGradBetaTiling& tiling), {
                      ASCENDC_TYPES(LayerNormGradBeta, T, half, float);
                      DavsimHighLevel::AffineGradient(dGamma, dBeta, normalised, dy, work, tiling, isReuseSource);
                  })

}  // namespace AscendC
