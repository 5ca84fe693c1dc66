// High level: masks and top elements
#pragma once

#include "options.h"
#include "shapes.h"

namespace AscendC {

/// SelectWithBytesMaskShapeInfo, DropOutShapeInfo, TopKInfo: rows and their lengths
struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
struct DropOutShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
struct TopKInfo {
    int32_t outter = 1, inner, n;
};

namespace DavsimLowering::DavsimHighLevel {

// dst = `src` times `scale` where the mask's element is zero, and `other` elsewhere; or the reverse.
template <typename T, typename U, typename Shape>
ASCENDC_OUTLINED void SelectByElements(ASCENDC_DST_SRC, const LocalTensor<U>& mask, const Work& room,
                                       const Shape& shape, float scale, float other, bool zeroKeeps) {
    ASCENDC_TYPES(A selection, T, half, float);
    using Flag = std::conditional_t<sizeof(U) == 1, uint8_t, std::conditional_t<sizeof(U) == 2, int16_t, int32_t>>;
    const LocalTensor<Flag> flags = mask.template ReinterpretCast<Flag>();
    const bool dense = shape.srcLastAxis == shape.maskLastAxis;
    const int64_t length = shape.srcLastAxis * (dense ? shape.firstAxis : 1);
    Rows rows({2, true}, room, dense ? 1 : shape.firstAxis, length,
              Larger(Bytes<T>(length), Bytes<U>(shape.maskLastAxis)), PER_BLOCK<uint8_t>);
    const Registers& t = rows.t;
    t.PointAtBits();
    rows.EachBatch([&] {
        rows.EachPiece(length, [&](const Piece& p) {
            const Floats y = Staging(p(Matrix{dst, length}), p(t[0])), x = p(t[0]), filler = p(t[1]);
            Lanes<uint8_t>{t.Bits().address, p.repeats} =
                Widened(p(Matrix{flags, shape.maskLastAxis}), x, filler) == 0.f;
            x = Widened(p(Matrix{src, length}), x) * scale;
            filler = other;
            y = zeroKeeps ? Pick(x, filler) : Pick(filler, x);
            p(Matrix{dst, length}) = y;
        });
    });
}

// The vendor's sequence closes up the rows of a wider mask: in the mask itself, or else in a copy.
template <typename T, typename U>
ASCENDC_OUTLINED void SelectOrFill(ASCENDC_DST_SRC, const LocalTensor<U>& mask, Work work,
                                   const SelectWithBytesMaskShapeInfo& shape, float other, bool zeroKeeps, bool reuse) {
    ASCENDC_VECTOR_ONLY {
        const int64_t count = int64_t{shape.firstAxis} * shape.srcLastAxis;
        const bool wider = shape.maskLastAxis != shape.srcLastAxis;
        const Sizes sizes = Reported::Select(count, wider && !reuse ? Bytes<U>(count) : 0);
        const Use use{Reported::Select(0, wider && !reuse ? Bytes<U>(count) : 0).least, sizes.least,
                      Smaller(sizes.most, work.bytes)};
        const Call call(work, use, {Of(dst, count), Of(src, count), Of(mask, shape.firstAxis * shape.maskLastAxis)},
                        Edge::BARRIER);
        SelectByElements(dst, src, mask, call.room, shape, 1.f, other, zeroKeeps);
        if (wider && reuse && shape.firstAxis > 1) call.Spoil(Of(mask, count), {Of(dst, count)});
    }
}

// A row's bits may start at any even byte, so they are gathered into place.
template <typename T>
ASCENDC_OUTLINED void DropByBits(ASCENDC_DST_SRC, const LocalTensor<uint8_t>& mask, const Work& room,
                                 DropOutShapeInfo shape, float scale) {
    if (shape.srcLastAxis == 8 * shape.maskLastAxis) shape = {1, shape.firstAxis * shape.srcLastAxis, 0};
    const Registers t = Allot({3, true}, room, Groups(shape.srcLastAxis, LANES), 16);
    const Floats zero = t[1], offsets = t[2];
    t.PointAtBits();
    Ramp(t[0], t.lanes / 16);
    StartCounting(t.lanes / 16);
    t[0] *= 2.f;
    offsets.As<int32_t>() = t[0];
    StartCounting(t.lanes);
    zero = 0.f;
    for (int64_t row = 0; row < shape.firstAxis; row++) {
        EachPart(shape.srcLastAxis, t.lanes, [&](int64_t first, int64_t now) {
            const int64_t at = row * shape.srcLastAxis + first;
            const Floats y = Staging(From<float>(dst, at), t[0]);
            WriteMask(0, Groups(now, 16));
            t.Bits().As<uint16_t>() = Gathered(offsets, mask.GetPhyAddr(row * shape.maskLastAxis + first / 8));
            WriteMask(0, now);
            y = Widened(From<float>(src, at), t[0]) * scale;
            y = Pick(y, zero);
            From<float>(dst, at) = y;
        });
    }
}

template <typename T>
ASCENDC_OUTLINED void Drop(ASCENDC_DST_SRC, const LocalTensor<uint8_t>& mask, Work work, const DropOutShapeInfo& shape,
                           float keep, bool byBits) {
    ASCENDC_VECTOR_ONLY {
        const int64_t count = int64_t{shape.firstAxis} * shape.srcLastAxis, reported = Reported::DropOut(count).least;
        const Cut converted{1, 1, __is_same(T, half) ? 2 : 6};  // The mask as half, and for float as that too.
        const Use use =
            byBits ? Use{REPEAT_BYTES, reported, REPEAT_BYTES} : converted.On(work, shape.srcLastAxis, reported);
        const Extent flags = Of(mask, shape.firstAxis * shape.maskLastAxis);
        const Call call(work, use, {Of(dst, count), Of(src, count), flags}, Edge::BARRIER, byBits ? Extent{} : flags);
        if (byBits) DropByBits(dst, src, mask, call.room, shape, 1 / keep);
        else SelectByElements(dst, src, mask, call.room, shape, 1 / keep, 0.f, false);
    }
}

// `count` elements to an address that need not start a block.
template <typename T>
inline void Place(const Lanes<T>& to, const Lanes<T>& from, int64_t count) {
    if (to.address % BLOCK_BYTES == 0) return StartCounting(count), to = from;
    using Moved = Selected<T>;
    for (int64_t lane = 0; lane < count; lane++) {
        UseLane(lane);
        Fold<ReduceType::MAX>(to.After(lane).template As<Moved>(), from.template As<Moved>());
    }
}

// What `TopK` was asked for.
struct Ranking {
    int64_t k;
    TopKInfo info;
    bool largest, small;
};

// Returns the scratch that the tiling spans.
template <typename T>
inline int64_t CheckTopKTiling(const Work& work, const TopkTiling& tiling, const Ranking& r, bool indexed) {
    TopkTiling wanted = tiling;
    // Short rows may be fewer than the tiling allows for.
    const int64_t rows = r.small ? Larger(r.info.outter, tiling.allDataSize / Larger(r.info.inner, 1)) : r.info.outter;
    if (r.small) PlanSmallTopK(wanted, rows * r.info.inner, r.k, sizeof(T), indexed, r.largest);
    else PlanTopK(wanted, r.info.inner, r.k, sizeof(T), indexed);
    if (r.small && r.largest)  // A tiling that has room for negated scores serves as well.
        if (tiling.topkMrgSrc1MaskSizeOffset > wanted.topkMrgSrc1MaskSizeOffset)
            PlanSmallTopK(wanted, rows * r.info.inner, r.k, sizeof(T), indexed, false);
    const int64_t negated = r.info.outter * (r.small ? r.k : Padded(r.k, PER_BLOCK<T>));
    if (!r.largest) wanted.maskOffset = Larger(tiling.maskOffset, negated);
    Matches(work, tiling, wanted);
    if (!r.small) return Reported::TopK(rows, r.info.inner, false, indexed, r.largest);
    return Bytes<T>(wanted.topkMrgSrc1MaskSizeOffset) + 2 * BLOCK_BYTES +
           (indexed ? 0 : 4 * r.info.outter * r.info.inner);
}

// Sorts each row whole, as floats. `indices` and `finished` may be null.
template <typename T>
ASCENDC_OUTLINED void SortRows(const LocalTensor<T>& values, const LocalTensor<int32_t>& places,
                               const LocalTensor<T>& src, const LocalTensor<int32_t>* indices,
                               const LocalTensor<bool>* finished, Work work, const TopkTiling& tiling, Ranking r) {
    ASCENDC_TYPES(TopK, T, half, float);
    ASCENDC_VECTOR_ONLY {
        const auto [k, info, largest, small] = r;
        const int64_t length = info.inner, valueStride = small ? k : RoundUp(k, PER_BLOCK<T>);
        const int64_t placeStride = small ? k : RoundUp(k, PER_BLOCK<int32_t>);
        const Extent in = Of(src, info.outter * length), top = Of(values, Span(info.outter, valueStride, k));
        const Extent ranks = Of(places, Span(info.outter, placeStride, k));
        Call call(work, Reaching(CheckTopKTiling<T>(work, tiling, r, indices != nullptr)),
                  {in, top, ranks, Of(indices, length), Of(finished, info.outter)}, Edge::BARRIER,
                  indices ? in : Extent{});
        if (!largest) call.LeaveOpen(top);
        call.Apart(top, in, InPlace::HARMLESS);
        call.Apart(ranks, in, Bytes<int32_t>(placeStride) > Bytes<T>(length) ? InPlace::WRONG : InPlace::HARMLESS);
        RequireRoom(call.room, Reported::TopK(1, length, false, indices != nullptr, largest));
        const LocalTensor<float> sorted(TPosition::VECCALC, work.address, 4 * length), spare = sorted[2 * length];
        const LocalTensor<int32_t> order(TPosition::VECCALC, work.address + 16 * length, length);
        const Floats scores{static_cast<uint32_t>(spare.GetPhyAddr())}, pairs{static_cast<uint32_t>(work.address)};
        const LocalTensor<uint32_t> chosen = spare[length].ReinterpretCast<uint32_t>();
        if (!indices) Progression(order, 0, 1, length);
        for (int64_t row = 0; row < info.outter; row++) {
            StartCounting(length);
            if (info.n < length) scores = -__builtin_inff();
            WriteMask(0, info.n);
            scores = Widened(From<float>(src, row * length), scores) * (largest ? 1.f : -1.f);
            StopCounting();
            const LocalTensor<int32_t> own = indices ? (*indices)[small * row * length] : order;
            Sort<float, true>(sorted, spare, own.ReinterpretCast<uint32_t>(), spare, length / SORT_RUN);
            pipe_barrier(PIPE_V);
            Extract(spare, chosen, sorted, Groups(k, SORT_RUN));
            pipe_barrier(PIPE_V);
            StartCounting(k);
            if (!largest) scores *= -1.f;
            if (finished) {
                Order<HardEvent::V_S>();
                if (finished->GetValue(row)) From(chosen) = static_cast<uint32_t>(info.n);
                Order<HardEvent::S_V>();
            }
            pairs.Packed<T>() = scores;
            Place(From(values, row * valueStride), pairs.As<T>(), k);
            Place(From(places, row * placeStride), From(chosen).As<int32_t>(), k);
        }
    }
}

}  // namespace DavsimLowering::DavsimHighLevel

/// Select, SelectWithBytesMask: the first source where the mask's element is zero, and the second elsewhere
#define ASCENDC_BYTE_SELECT(Name, SOURCES, zeroKeeps)                                               \
    template <typename T, typename U, bool isReuseMask = true>                                      \
    inline void Name(const LocalTensor<T>& dst, ASCENDC_UNWRAP SOURCES, const LocalTensor<U>& mask, \
                     const LocalTensor<uint8_t>& work, const SelectWithBytesMaskShapeInfo& info) {  \
        DavsimHighLevel::SelectOrFill(dst, src, mask, work, info, scalar, zeroKeeps, isReuseMask);        \
    }
ASCENDC_BYTE_SELECT(Select, (const LocalTensor<T>& src, T scalar), true)
ASCENDC_BYTE_SELECT(Select, (T scalar, const LocalTensor<T>& src), false)
ASCENDC_BYTE_SELECT(SelectWithBytesMask, (const LocalTensor<T>& src, T scalar), true)
ASCENDC_BYTE_SELECT(SelectWithBytesMask, (T scalar, const LocalTensor<T>& src), false)
#undef ASCENDC_BYTE_SELECT

/// DropOut: with a mask of bytes or of bits
ASCENDC_TWO_FORMS(DropOut, (typename T, bool isInitBitMode = false, uint32_t mode = 0),
                  (ASCENDC_DST_SRC, const LocalTensor<uint8_t>& mask), (const float keep, const DropOutShapeInfo& info),
                  {
                      const bool byBits = mode == 0 ? info.maskLastAxis < info.srcLastAxis : mode > 2;
                      if (byBits && isInitBitMode)
                          DavsimLowering::NotModelled(
                              "DropOut with isInitBitMode, which takes its zero from the compare mask");
                      DavsimHighLevel::Drop(dst, src, mask, work, info, keep, byBits);
                  })

/// TopK: the largest or smallest of each row in order, with their indices, for half and float
ASCENDC_TWO_FORMS(TopK,
                  (typename T, bool isInitIndex = false, bool isHasFinish = false, bool isReuseSource = false,
                   TopKMode mode = TopKMode::TOPK_NORMAL),
                  (const LocalTensor<T>& values, const LocalTensor<int32_t>& places, const LocalTensor<T>& src,
                   const LocalTensor<int32_t>& indices, const LocalTensor<bool>& finished),
                  (const int32_t k, const TopkTiling& tiling, const TopKInfo& info, const bool isLargest = true), {
                      DavsimHighLevel::SortRows(values, places, src, isInitIndex ? &indices : nullptr,
                                          isHasFinish ? &finished : nullptr, work, tiling,
                                          {k, info, isLargest, mode == TopKMode::TOPK_NSMALL});
                  })

}  // namespace AscendC
