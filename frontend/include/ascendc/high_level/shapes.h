// High level: sequences, broadcasts and changes of shape
#pragma once

#include "../kernel_tiling/kernel_tiling.h"
#include "options.h"
#include "rows.h"

namespace AscendC {

namespace Lowering::HighLevel {

template <typename T>
ASCENDC_OUTLINED void Progression(const LocalTensor<T>& dst, T start, T step, int64_t count) {
    ASCENDC_TYPES(Arange, T, int16_t, int32_t, half, float);
    using Wide = std::conditional_t<__is_same(T, half), float, T>;
    ASCENDC_VECTOR_ONLY {
        const Call call;
        if (count <= 0) return;
        // A half counts exactly up to 2048. Later parts come first, so that the first part's ramp serves them all.
        const int64_t part = __is_same(T, half) ? 2048 : count;
        CreateVecIndex(dst, static_cast<T>(0), Smaller(part, count));
        pipe_barrier(PIPE_V);
        StartCounting(Smaller(part, count));
        From(dst) *= step;
        for (int64_t first = (count - 1) / part * part; first >= 0; first -= part) {
            WriteMask(0, Smaller(part, count - first));
            From(dst, first) = From(dst) + static_cast<T>(first ? start + static_cast<Wide>(first) * step : start);
        }
    }
}

// An axis of a result, and its stride in the source. Places outside `low` to `high` are padding.
struct Axis {
    Axis(int64_t size, int64_t stride) : Axis(size, stride, 0, size) {}
    Axis(int64_t size, int64_t stride, int64_t low, int64_t high) : size(size), stride(stride), low(low), high(high) {}
    int64_t size, stride, low, high;
};

// Fills `dst` in order by gathering elements of type `Moved` from `source` on. The last axis is the innermost.
template <typename Moved, typename T>
ASCENDC_OUTLINED void GatherAxes(const LocalTensor<T>& dst, int64_t source, const Registers& t, const Axis* axes,
                                 int rank, Moved padding) {
    constexpr float OUTSIDE = 0x1p20f;  // Beyond any address.
    const Floats ramp = t[0], rest = t[1], digit = t[2], address = t[3];
    int64_t total = 1;
    bool padded = false;
    for (int i = 0; i < rank; i++) total *= axes[i].size, padded |= axes[i].low > 0 || axes[i].high < axes[i].size;
    Ramp(ramp, Smaller(total, t.lanes));
    if (padded) t.PointAtBits(), t.Statistic(0).As<Moved>() = padding;
    EachPart(total, t.lanes, [&](int64_t first, int64_t now) {
        rest = ramp + first;
        address = static_cast<float>(source);
        for (int64_t i = 0, inner = total; i < rank; i++) {
            const Axis& axis = axes[i];
            if (axis.size == 1) continue;
            inner /= axis.size;
            if (inner == 1 && axis.stride == 0) break;
            if (inner > 1) {
                digit = rest + .5f;
                digit *= 1.f / inner;
                digit = Floor(digit);
                rest = PlusProduct(digit, -inner);
            }
            const Floats& place = inner > 1 ? digit : rest;
            address = PlusProduct(place, Bytes<Moved>(axis.stride));
            if (axis.low > 0 || axis.high < axis.size) {
                digit = place - (axis.low + axis.high - 1) / 2.f;
                digit = Abs(digit);
                digit -= (axis.high - axis.low - 1) / 2.f;
                digit = Max(digit, 0.f);
                address = PlusProduct(digit, OUTSIDE);
            }
        }
        if (padded) {
            t.Bits() = address < OUTSIDE / 2;
            digit = static_cast<float>(t.Statistic(0).address);
            address = Pick(address, digit);
        }
        digit.As<int32_t>() = address;
        if constexpr (sizeof(T) > 1) {
            From(dst, first) = Gathered(digit, 0);
        } else {
            rest.As<half>() = Gathered(digit, 0);
            From<half>(dst, first) = rest.As<half>();
        }
    });
}

template <typename T, int rank>
inline void Permute(ASCENDC_DST_SRC, Work work, const Axis (&axes)[rank], int64_t offset = 0, T padding = T{}) {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "this call takes only 16-bit and 32-bit types on A2 and A3");
    ASCENDC_VECTOR_ONLY {
        const Call call;
        int64_t total = 1;
        for (const Axis& axis : axes) total *= axis.size;
        if (total == 0) return;
        GatherAxes(dst, src.GetPhyAddr() + Bytes<T>(offset), Allot(Needs::Permute, work, Groups(total, LANES), 4), axes,
                   rank, static_cast<Word<T>>(BitsOf(padding)));
    }
}

// Copies the first row down, doubling what is done at each step.
template <typename T>
inline void RepeatRow(ASCENDC_DST_SRC, int64_t rows, int64_t length) {
    using Moved = std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>;
    const auto copy = [&](const Lanes<T>& to, const Lanes<T>& from, int64_t count) {
        StartCounting(Groups(Bytes<T>(count), sizeof(Moved)));
        to.template As<Moved>() = from.template As<Moved>();
    };
    if (rows > 1 && length % PER_BLOCK<T> != 0) return Refuse("along axis 0 needs rows of whole 32-byte blocks");
    copy(From(dst), From(src), length);
    for (int64_t done = 1; done < rows; done *= 2)
        copy(From(dst, done * length), From(dst), Smaller(done, rows - done) * length);
}

template <typename T>
inline void RepeatElements(ASCENDC_DST_SRC, Work work, int64_t count, int64_t length) {
    if constexpr (sizeof(T) == 1) {
        // Bytes cannot be gathered, so they go by way of half.
        const Registers t = Allot(Needs::Permute, work, Groups(count * length, LANES), 4);
        const Lanes<half> halves = t.Statistic(0).As<half>();
        for (int64_t first = 0; first < count; first += PER_REPEAT<half>) {
            const Axis axes[] = {{Smaller(PER_REPEAT<half>, count - first), 1}, {length, 0}};
            UseLanes(axes[0].size);
            halves = From(src, first);
            GatherAxes(dst[first * length], halves.address, t, axes, 2, uint16_t{});
        }
    } else if (count > 1 && length % PER_BLOCK<T> != 0) {
        Permute(dst, src, work, {{count, 1}, {length, 0}});
    } else {
        // A batch starts at a block of the source. Its blocks then spread along the rows.
        work = work.AtLeast((1 + (sizeof(T) == 2 && count > 8)) * REPEAT_BYTES);
        const Registers t = Allot(Needs::Reduce, work, count == 1 ? 1 : 2 * Groups(count, 16), 4);
        const int64_t batch = Smaller(t.lanes / LANES / 2 * 16, 240), blocks = length / PER_BLOCK<T>;
        if (sizeof(T) == 2 && count > 8 && batch == 0) return RefuseScratch();
        for (int64_t first = 0; first < count; first += Larger(batch, 8)) {
            const uint8_t now = Smaller(Larger(batch, 8), count - first);
            const bool along = blocks > MAX_REPEAT_TIMES || now <= blocks / 8;
            ToBlocks(t[0], From(src, first), now);
            for (int64_t row = 0; (along || count == 1) && row < now; row++) {
                StartCounting(length);
                From(dst, (first + row) * length).template As<Word<T>>() =
                    Lanes<Word<T>>{static_cast<uint32_t>(t.address + row * BLOCK_BYTES), 1, 0, 0};
            }
            for (int64_t column = 0; !along && count > 1 && column < length; column += PER_REPEAT<T>) {
                UseLanes(Smaller(PER_REPEAT<T>, length - column));
                const uint32_t address = dst.GetPhyAddr(first * length + column);
                Lanes<Word<T>>{address, now, 1, static_cast<uint8_t>(blocks), &dst.address_} =
                    Lanes<Word<T>>{t.address, now, 0, 1};
            }
        }
    }
}

template <int dim, int axis, typename T>
ASCENDC_OUTLINED void Expand(ASCENDC_DST_SRC, Work work, const uint32_t* dstShape, const uint32_t* srcShape) {
    static_assert((dim == 1 || dim == 2) && axis >= 0 && axis < 2,
                  "Broadcast takes one or two dimensions on A2 and A3");
    static_assert(sizeof(T) <= 4, "Broadcast does not take 64-bit types on A2 and A3");
    ASCENDC_VECTOR_ONLY {
        const Call call;
        const int64_t rows = dim == 2 ? dstShape[0] : 1, length = dstShape[dim - 1];
        const int64_t given = (dim == 2 ? srcShape[0] : 1) * srcShape[dim - 1];
        if (rows * length == 0) return;
        if (given == rows * length) RepeatRow(dst, src, 1, given);
        else if (given == 1) RepeatElements(dst, src, work, 1, rows * length);
        else if (dim == 1 || given != (axis == 0 ? length : rows))
            Refuse("needs a source of size one along the axis, and otherwise the shape of the result");
        else if constexpr (axis == 0) RepeatRow(dst, src, rows, length);
        else RepeatElements(dst, src, work, rows, length);
    }
}

// The tiling has B, N, S and H / N, or for a plain transpose the height and width.
template <typename T>
ASCENDC_OUTLINED void Confuse(ASCENDC_DST_SRC, Work work, TransposeType type, const ConfusionTransposeTiling& tiling) {
    constexpr int64_t F = BLOCK_CUBE;
    const int64_t b = tiling.param0, n = tiling.param1, s = tiling.param2, d = tiling.param3, head = s * d;
    if (type == TransposeType::TRANSPOSE_ND2ND_ONLY) return Permute(dst, src, work, {{n, 1}, {b, n}});
    if (s % F != 0 || d % F != 0) return NotModelled("Transpose of NZ tensors whose last axes are not multiples of 16");
    const Axis batch{b, n * head}, heads{n, head}, row{s, F}, strip{d / F, s * F}, column{F, 1};
    switch (type) {
    case TransposeType::TRANSPOSE_NZ2ND_0213:
    case TransposeType::TRANSPOSE_NZ2ND_012_WITHOUT_N:
        return Permute(dst, src, work, {batch, row, heads, strip, column});
    case TransposeType::TRANSPOSE_NZ2NZ_0213:
        return Permute(dst, src, work, {batch, row, strip, {RoundUp(n, F), head, 0, n}, column});
    case TransposeType::TRANSPOSE_NZ2ND_012_WITH_N: return Permute(dst, src, work, {batch, heads, row, strip, column});
    case TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N:
    case TransposeType::TRANSPOSE_NZ2NZ_012_WITHOUT_N:
        return MapInType(dst, src, b * n * head, [](auto y, auto x) { y = x; });
    default: Refuse("does not take this TransposeType on A2 and A3");
    }
}

// NCDHW has each H x W plane padded to whole blocks. The other two formats have channels, and for FRACTAL_Z_3D also
// images, padded with zeros to multiples of sixteen.
template <typename T, typename Shape>
ASCENDC_OUTLINED void ChangeFormat(ASCENDC_DST_SRC, Work work, const Shape& plain, bool toPlain, bool weights) {
    constexpr int64_t F = BLOCK_CUBE;
    const int64_t n = Std::get<0>(plain), c = Std::get<1>(plain), d = Std::get<2>(plain);
    const int64_t pixels = Std::get<3>(plain) * Std::get<4>(plain), plane = RoundUp(pixels, PER_BLOCK<T>);
    const int64_t groups = Groups(c, F), together = weights ? RoundUp(n, F) : 1, box = pixels * together * F;
    const int64_t imageStride = weights ? F : d * groups * box;
    for (int64_t image = 0; image < (weights && !toPlain ? 1 : n); image++) {
        for (int64_t group = 0; group < groups; group++) {
            const int64_t channels = Smaller(F, c - group * F);
            const int64_t inPlain = (image * c + group * F) * d * plane, inTiles = image * imageStride + group * box;
            if (toPlain)
                Permute(dst[inPlain], src, work, {{channels, 1}, {d, groups * box}, {plane, together * F, 0, pixels}},
                        inTiles);
            for (int64_t depth = 0; !toPlain && depth < d; depth++)
                Permute(dst[inTiles + depth * groups * box], src, work,
                        {{pixels, 1}, {together, c * d * plane, 0, Smaller(together, n)}, {F, d * plane, 0, channels}},
                        inPlain + depth * plane);
        }
    }
}

}  // namespace Lowering::HighLevel

/// Arange, ArithProgression: for int16_t, int32_t, half and float
template <typename T>
inline void Arange(const LocalTensor<T>& dst, const T start, const T step, const int32_t count) {
    HighLevel::Progression(dst, start, step, count);
}
template <typename T>
inline void ArithProgression(const LocalTensor<T>& dst, const T start, const T step, const int32_t count) {
    HighLevel::Progression(dst, start, step, count);
}

/// Broadcast, BroadCast: one axis of one or two, for types of 8, 16 and 32 bits
#define ASCENDC_BROADCAST(Name)                                                                                        \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                                       \
    inline void Name(ASCENDC_DST_SRC, const uint32_t* dstShape, const uint32_t* srcShape, HighLevel::Work work = {}) { \
        HighLevel::Expand<dim, axis>(dst, src, work, dstShape, srcShape);                                              \
    }
ASCENDC_BROADCAST(Broadcast)
ASCENDC_BROADCAST(BroadCast)
#undef ASCENDC_BROADCAST

/// Pad, PadParams, UnPad, UnPadParams: widen rows to whole blocks, and narrow them again
struct PadParams {
    uint16_t leftPad = 0, rightPad = 0;
    int32_t padValue = 0;
};
struct UnPadParams {
    uint16_t leftPad = 0, rightPad = 0;
};
ASCENDC_TWO_FORMS(Pad, (typename T), (ASCENDC_DST_SRC, const PadParams& p), (const PadTiling& tiling), {
    const int64_t width = Lowering::RoundUp(tiling.srcWidth, Lowering::PER_BLOCK<T>);
    const int64_t left = width == tiling.srcWidth ? 0 : p.leftPad;
    HighLevel::Permute(dst, src, work,
                       {{tiling.srcHeight, tiling.srcWidth},
                        {width, 1, left, Lowering::Least(left + tiling.srcWidth, width - p.rightPad)}},
                       -left, static_cast<T>(p.padValue));
})
ASCENDC_TWO_FORMS(UnPad, (typename T), (ASCENDC_DST_SRC, const UnPadParams& p), (const UnPadTiling& tiling), {
    HighLevel::Permute(dst, src, work, {{tiling.srcHeight, tiling.srcWidth}, {tiling.srcWidth - p.rightPad, 1}});
})

/// Transpose, ConfusionTranspose: with a tiling, the seven changes of layout that A2 has, for axes in multiples of 16
#define ASCENDC_CONFUSION(Name)                                                     \
    ASCENDC_TWO_FORMS(Name, (typename T), (ASCENDC_DST_SRC),                        \
                      (TransposeType type, const ConfusionTransposeTiling& tiling), \
                      { HighLevel::Confuse(dst, src, work, type, tiling); })
ASCENDC_CONFUSION(Transpose)
ASCENDC_CONFUSION(ConfusionTranspose)
#undef ASCENDC_CONFUSION

/// TransData, TransDataParams, TransDataConfig: between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D, for 16-bit types
template <typename T, typename U>
struct TransDataParams {
    T srcLayout;
    U dstLayout;
};
ASCENDC_TWO_FORMS(TransData, (const TransDataConfig& config, typename T, typename U, typename S), (ASCENDC_DST_SRC),
                  (const TransDataParams<U, S>& p), {
                      ASCENDC_TYPES(TransData, T, int16_t, uint16_t, half, bfloat16_t);
                      constexpr bool toPlain = config.dstFormat == DataFormat::NCDHW;
                      constexpr DataFormat tiled = toPlain ? config.srcFormat : config.dstFormat;
                      static_assert((toPlain || config.srcFormat == DataFormat::NCDHW) &&
                                        (tiled == DataFormat::NDC1HWC0 || tiled == DataFormat::FRACTAL_Z_3D),
                                    "TransData does not take this pair of formats");
                      if constexpr (toPlain)
                          HighLevel::ChangeFormat(dst, src, work, p.dstLayout.GetShape(), true,
                                                  tiled == DataFormat::FRACTAL_Z_3D);
                      else
                          HighLevel::ChangeFormat(dst, src, work, p.srcLayout.GetShape(), false,
                                                  tiled == DataFormat::FRACTAL_Z_3D);
                  })

}  // namespace AscendC
