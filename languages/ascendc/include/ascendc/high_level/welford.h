// High level: running means and variances
#pragma once

#include "rows.h"

namespace AscendC {

/// WelfordUpdateParam, WelfordUpdateConfig, WelfordFinalizePara, WelfordFinalizeConfig: lengths, weights and options
struct WelfordUpdateParam {
    uint32_t rnLength, abLength, abComputeLength;
    float nRec;
};
struct WelfordFinalizePara {
    uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
    float abRec, rRec, rRecWithCorrection;
};
struct WelfordUpdateConfig {
    bool isInplace = false;
};
struct WelfordFinalizeConfig {
    bool isCorrection = false;
};
constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;
constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;

#define ASCENDC_MOMENTS                                                                                  \
    const LocalTensor<float>& mean, const LocalTensor<float>& squares, const LocalTensor<float>& inMean, \
        const LocalTensor<float>& inSquares

namespace DavsimLowering::DavsimHighLevel {

template <typename T>
ASCENDC_OUTLINED void UpdateMoments(ASCENDC_MOMENTS, const LocalTensor<T>& src, Work work, WelfordUpdateParam p,
                                    bool copyRest, bool reuse) {
    ASCENDC_VECTOR_ONLY {
        const int64_t count = p.abComputeLength, kept = copyRest ? p.abLength : count;
        const bool consumes = reuse && __is_same(T, float);
        const Call call(work, Between(Reported::WelfordUpdate(count, sizeof(T), reuse), work),
                        {Of(mean, kept), Of(squares, kept), Of(inMean, kept), Of(inSquares, kept), Of(src, count)},
                        Edge::BARRIER);
        call.Apart(Of(mean, count), Of(inMean, count), consumes ? InPlace::WRONG : InPlace::HARMLESS);
        call.Apart(Of(squares, count), Of(inSquares, count), InPlace::HARMLESS);
        call.Apart(Of(mean, count), Of(src, count), InPlace::WRONG);
        call.Apart(Of(mean, count), Of(inSquares, count), InPlace::WRONG);
        if (kept > count) {
            const int64_t from = count / PER_BLOCK<float> * PER_BLOCK<float>;
            CopyElements(mean[from], inMean[from], kept - from);
            CopyElements(squares[from], inSquares[from], kept - from);
        }
        InParts<T>(WithSources<T>({2}, 1), call.room, {}, count, [&](const Registers& t, int64_t first) {
            const Floats x = Widened(From<float>(src, first), t[2]), before = t[0], after = t[1];
            before = x - From(inMean, first);
            after = before * p.nRec;
            From(mean, first) = From(inMean, first) + after;
            after = x - From(mean, first);
            after *= before;
            From(squares, first) = From(inSquares, first) + after;
        });
        if (consumes) call.Spoil(Of(src, count), {Of(mean, kept), Of(squares, kept)});
    }
}

// Lane i stands for counts[i] elements. Without counts, the head's lanes have one number and the tail's another.
template <typename = void>
ASCENDC_OUTLINED void MergeMoments(ASCENDC_MOMENTS, const LocalTensor<int32_t>* counts, Work work,
                                   WelfordFinalizePara p, bool corrected) {
    ASCENDC_VECTOR_ONLY {
        const Extent results[] = {Of(mean, 1), Of(squares, 1)};
        const Extent moments[] = {Of(inMean, p.abLength), Of(inSquares, p.abLength)};
        const Call call(work, Between(Reported::WelfordFinalize(p.abLength), work),
                        {results[0], results[1], moments[0], moments[1], Of(counts, p.abLength)}, Edge::BARRIER);
        for (const Extent& result : results)
            for (const Extent& source : moments) call.Apart(result, source, InPlace::WRITTEN_LAST);
        Rows rows({3, false, 3}, call.room, 1, p.abLength, 0, PER_BLOCK<float>);
        const Registers& t = rows.t;
        const Floats centre = t.Statistic(0), total = t.Statistic(1), part = t.Statistic(2);
        const bool even = counts == nullptr && (p.tailCountLength == 0 || p.tailCount == 0);
        const auto weightedSum = [&](const Floats& sum, auto values) {
            rows.Reduce<ReduceType::SUM>(sum, p.abLength, p.abLength, [&](const Piece& at) {
                if (counts == nullptr) return values(at);
                at(t[2]) = at(*counts);
                return at(t[2]) *= values(at), at(t[2]);
            });
            if (counts != nullptr || even) return;
            sum *= p.tailCount;
            if (p.headCountLength == 0) return;
            rows.Reduce<ReduceType::SUM>(part, p.headCountLength, p.headCountLength, values);
            sum = PlusProduct(part, static_cast<float>(p.headCount) - p.tailCount);
        };
        rows.TakeSingly();
        rows.EachBatch([&] {
            weightedSum(centre, [&](const Piece& at) { return at(inMean); });
            centre *= even ? p.abRec : p.rRec;
            weightedSum(total, [&](const Piece& at) {
                at(t[1]) = at(inMean) - at.Spread(centre);
                return at(t[1]) *= at(t[1]), at(t[1]);
            });
            if (even) total *= p.rnLength;
            rows.Reduce<ReduceType::SUM>(part, p.abLength, p.abLength, [&](const Piece& at) { return at(inSquares); });
            total += part;
            total *= corrected ? p.rRecWithCorrection : p.rRec;
            rows.Store(mean, centre, true);
            rows.Store(squares, total, true);
        });
    }
}

}  // namespace DavsimLowering::DavsimHighLevel

/// WelfordUpdate, WelfordFinalize: take in one more tile lane by lane, and merge the lanes
ASCENDC_TWO_FORMS(WelfordUpdate,
                  (typename T, typename U = float, bool isReuseSource = false,
                   const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG),
                  (ASCENDC_MOMENTS, const LocalTensor<T>& src), (const WelfordUpdateParam& p), {
                      ASCENDC_TYPES(WelfordUpdate, T, half, float);
                      DavsimHighLevel::UpdateMoments(mean, squares, inMean, inSquares, src, work, p, config.isInplace,
                                               isReuseSource);
                  })
#define ASCENDC_FINALIZE(TENSORS, counts)                                                                              \
    ASCENDC_TWO_FORMS(WelfordFinalize,                                                                                 \
                      (bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG),      \
                      TENSORS, (const WelfordFinalizePara& p), {                                                       \
                          DavsimHighLevel::MergeMoments<decltype(config)>(mean, squares, inMean, inSquares, counts, work, p, \
                                                                    config.isCorrection);                              \
                      })
ASCENDC_FINALIZE((ASCENDC_MOMENTS), nullptr)
ASCENDC_FINALIZE((ASCENDC_MOMENTS, const LocalTensor<int32_t>& counts), &counts)
#undef ASCENDC_FINALIZE
#undef ASCENDC_MOMENTS

}  // namespace AscendC
