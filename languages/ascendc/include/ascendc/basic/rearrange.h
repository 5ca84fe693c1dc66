// Gathering and transposing
#pragma once

namespace AscendC {

/// Gather, Gatherb, GatherRepeatParams: elements or blocks, by offsets in bytes
template <typename T>
inline void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                   uint32_t baseBytes, DavsimLowering::Mask mask, int64_t repeats, uint16_t dstRepStride) {
    using namespace DavsimLowering;
    ASCENDC_MOVES_WORDS(T) {
        Apply<T>(mask);
        vgather(Strided<T, Word<T>>(dst, 0, repeats, 1, dstRepStride),
                Strided<T>(offsets, 2, repeats, 1, 32 / sizeof(T)), static_cast<uint32_t>(src.GetPhyAddr() + baseBytes),
                dstRepStride, repeats);
    }
}
template <typename T>
inline void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                   uint32_t baseBytes, uint32_t count) {
    using namespace DavsimLowering;
    // Unlike the other count forms it works in normal mode, and leaves its last mask behind.
    constexpr int64_t lanes = PER_REPEAT<T>;
    const int64_t tail = count % lanes;
    const uint8_t repeats = count / lanes;
    if (g_coreType == AIV && repeats != count / lanes)
        Report(Fault::REPEATS_WRAP, Hardware::GM, 0, count, (MAX_REPEAT_TIMES + 1) * lanes - 1);
    if (repeats > 0) Gather(dst, src, offsets, baseBytes, lanes, repeats, 8);
    if (tail > 0) Gather(dst[count - tail], src, offsets[count - tail], baseBytes, tail, 1, 8);
}

struct GatherRepeatParams {
    constexpr GatherRepeatParams() {}
    constexpr GatherRepeatParams(uint8_t blockStride, uint8_t repeatStride)
        : dstRepStride(repeatStride), dstBlkStride(blockStride) {}
    uint16_t dstRepStride = 8;
    uint8_t dstBlkStride = 1;
};

template <typename T>
inline void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                    int64_t repeats, const GatherRepeatParams& p) {
    using namespace DavsimLowering;
    using Moved = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
    ASCENDC_VECTOR_ONLY {
        ResetMask();
        vgatherb(Strided<T, Moved>(dst, 0, repeats, p.dstBlkStride, p.dstRepStride),
                 Operand(offsets, 2, repeats * ONE_BLK_SIZE), src.GetPhyAddr(), p.dstRepStride, p.dstBlkStride,
                 repeats);
    }
}

/// TransDataTo5HD, TransDataTo5HDParams, TransDataTo5HDImpl: transpose sixteen blocks, given as addresses or tensors
struct TransDataTo5HDParams {
    constexpr TransDataTo5HDParams() {}
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstStride, uint16_t srcStride)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(repeats),
          dstRepStride(dstStride),
          srcRepStride(srcStride) {}
    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
};

template <typename T>
inline void TransDataTo5HD(const uint64_t dst[16], const uint64_t src[16], const TransDataTo5HDParams& p) {
    ASCENDC_VECTOR_ONLY {
        if (sizeof(T) > 4) return DavsimLowering::Refuse("does not take 64-bit types on A2 and A3");
        set_va_reg_sb(VA0, const_cast<uint64_t*>(dst));
        set_va_reg_sb(VA1, const_cast<uint64_t*>(dst + 8));
        set_va_reg_sb(VA2, const_cast<uint64_t*>(src));
        set_va_reg_sb(VA3, const_cast<uint64_t*>(src + 8));
        if constexpr (sizeof(T) == 4) scatter_vnchwconv_b32(VA0, VA2, p.repeatTimes, p.dstRepStride, p.srcRepStride);
        else if constexpr (sizeof(T) == 2)
            scatter_vnchwconv_b16(VA0, VA2, p.repeatTimes, p.dstRepStride, p.srcRepStride);
        else
            scatter_vnchwconv_b8(VA0, VA2, p.repeatTimes, p.dstRepStride, p.srcRepStride, p.dstHighHalf, p.srcHighHalf);
    }
}

namespace DavsimLowering {

// `dst(i)` and `src(i)` give the addresses.
template <typename T, typename Dst, typename Src>
inline void TransposeBlocks(Dst dst, Src src, const TransDataTo5HDParams& params) {
    uint64_t to[NCHW_CONV_ADDR_LIST_SIZE], from[NCHW_CONV_ADDR_LIST_SIZE];
    for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; i++) to[i] = dst(i), from[i] = src(i);
    TransDataTo5HD<T>(to, from, params);
}

}  // namespace DavsimLowering

template <typename T>
inline void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                           const TransDataTo5HDParams& params) {
    DavsimLowering::TransposeBlocks<T>([&](int i) { return dst[i].GetPhyAddr(); }, [&](int i) { return src[i].GetPhyAddr(); },
                                 params);
}
// The lists are packed where they lie, so they serve only once.
template <typename T>
inline void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                           const TransDataTo5HDParams& params) {
    uint64_t to[NCHW_CONV_ADDR_LIST_SIZE], from[NCHW_CONV_ADDR_LIST_SIZE];
    for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; i++) to[i] = dst.GetValue(i), from[i] = src.GetValue(i);
    for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; i++) {
        dst.ReinterpretCast<uint16_t>().SetValue(i, to[i] / ONE_BLK_SIZE);
        src.ReinterpretCast<uint16_t>().SetValue(i, from[i] / ONE_BLK_SIZE);
    }
    DavsimLowering::Order<HardEvent::S_V>();
    TransDataTo5HD<T>(to, from, params);
}
template <typename T>
inline void TransDataTo5HDImpl(T* dst[16], T* src[16], const TransDataTo5HDParams& params) {
    DavsimLowering::TransposeBlocks<T>([&](int i) { return (uint64_t)dst[i]; }, [&](int i) { return (uint64_t)src[i]; },
                                 params);
}
template <typename T>
inline void TransDataTo5HDImpl(uint64_t dst[16], uint64_t src[16], const TransDataTo5HDParams& params) {
    TransDataTo5HD<T>(dst, src, params);
}

/// Transpose, TransposeParamsExt, TransposeType: a 16 x 16 matrix, or between NCHW and NHWC
enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N, TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW,
};

struct TransposeParamsExt {
    constexpr TransposeParamsExt() {}
    constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <typename T>
inline void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        if (sizeof(T) != 2) return Refuse("of a 16 x 16 matrix takes only 16-bit types on A2 and A3");
        vtranspose(OperandAs<uint16_t>(dst, 0, BYTE_PER_FRACTAL), OperandAs<uint16_t>(src, 1, BYTE_PER_FRACTAL));
    }
}

namespace DavsimLowering {

// Writes `offset(i)` to each entry with the vector unit alone, since a scalar store would have to wait for that pipe.
template <typename F>
inline void WriteOffsets(const LocalTensor<uint32_t>& table, int64_t count, F offset) {
    constexpr int64_t perBlock = PER_BLOCK<uint32_t>;
    for (int64_t lane = 0; lane < perBlock; lane++) {
        WriteMask(0, uint64_t{1} << lane);
        for (int64_t i = lane; i < count; i += perBlock)
            vector_dup((uint32_t*)table.GetPhyAddr(i - lane), static_cast<uint32_t>(offset(i)), 1, 1, 1, 8, 0);
        PipeBarrier<PIPE_V>();
    }
}

// Gathers strips of the result. One table of offsets, in `work`, serves every strip.
template <typename T>
inline void TransposeImages(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& work,
                            int64_t images, int64_t channels, int64_t pixels, bool channelsLast) {
    const int64_t strip = channelsLast ? PER_BLOCK<T> : PER_REPEAT<T>;  // In pixels.
    WriteOffsets(work, channelsLast ? strip * channels : strip, [=](int64_t i) {
        return Bytes<T>(channelsLast ? i % channels * pixels + i / channels : i * channels);
    });
    for (int64_t image = 0; image < images * channels * pixels; image += channels * pixels) {
        for (int64_t pixel = 0; pixel < pixels; pixel += strip) {
            const int64_t now = Least(strip, pixels - pixel);
            if (channelsLast) Gather(dst[image + pixel * channels], src[image], work, Bytes<T>(pixel), now * channels);
            for (int64_t channel = 0; !channelsLast && channel < channels; channel++)
                Gather(dst[image + channel * pixels + pixel], src[image], work, Bytes<T>(pixel * channels + channel),
                       now);
        }
    }
}

// No gather moves single bytes, so each strip is widened to halves and narrowed again.
template <typename Byte>
inline void TransposeByteImages(const LocalTensor<Byte>& dst, const LocalTensor<Byte>& src,
                                const LocalTensor<Byte>& work, int64_t images, int64_t channels, int64_t pixels,
                                bool channelsLast) {
    constexpr int64_t strip = ONE_BLK_SIZE;  // In pixels.
    const auto before = work.template ReinterpretCast<half>(), after = before[strip * channels];
    const auto table = after[strip * channels].template ReinterpretCast<uint32_t>();
    WriteOffsets(table, strip * channels, [=](int64_t i) {
        return Bytes<half>(channelsLast ? i % channels * strip + i / channels : i % strip * channels + i / strip);
    });
    for (int64_t image = 0; image < images * channels * pixels; image += channels * pixels) {
        for (int64_t pixel = 0; pixel < pixels; pixel += strip) {
            const auto run = [=](int64_t i, bool interleaved) {
                return image + (interleaved ? pixel * channels + i * strip : i * pixels + pixel);
            };
            for (int64_t i = 0; i < channels; i++)
                Cast(before[i * strip], src[run(i, !channelsLast)], RoundMode::CAST_NONE, strip);
            PipeBarrier<PIPE_V>();
            Gather(after, before, table, 0, strip * channels);
            PipeBarrier<PIPE_V>();
            for (int64_t i = 0; i < channels; i++)
                Cast(dst[run(i, channelsLast)], after[i * strip], RoundMode::CAST_NONE, strip);
        }
    }
}

}  // namespace DavsimLowering

template <typename T>
inline void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& work,
                      const TransposeParamsExt& p) {
    using namespace DavsimLowering;
    const bool channelsLast = p.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
    const int64_t pixels = p.hSize * p.wSize;
    ASCENDC_VECTOR_ONLY {
        if (p.transposeType == TransposeType::TRANSPOSE_TYPE_NONE) return;
        if (p.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) {
            if (p.hSize == 16 && p.wSize == 16) return Transpose(dst, src);
            return Report(Fault::NOT_16_BY_16, Hardware::GM, 0, p.hSize, p.wSize);
        }
        if (!channelsLast && p.transposeType != TransposeType::TRANSPOSE_NHWC2NCHW)
            return Refuse("does not take this TransposeType on A2 and A3");
        if (p.nSize * p.cSize * pixels == 0) return;
        if (p.cSize == 1) return DataCopy(dst, src, p.nSize * pixels);
        const int64_t tiles = channelsLast ? p.cSize + 2 : 2 * p.cSize + 1;
        RequireScratch(work, tiles * (sizeof(T) == 1 ? 32 : 16) * ONE_BLK_SIZE);
        // The vendor's sequence needs no mask.
        const MaskRegisters before = maskRegisters;
        SetMaskNorm();
        // It reads the source before its first barrier, and ends with one.
        DataCopy(work, LocalTensor<uint8_t>(src.address_), ONE_BLK_SIZE);
        PipeBarrier<PIPE_V>();
        if constexpr (sizeof(T) == 1)
            TransposeByteImages(LocalTensor<uint8_t>(dst.address_), LocalTensor<uint8_t>(src.address_), work, p.nSize,
                                p.cSize, pixels, channelsLast);
        else TransposeImages(dst, src, work.ReinterpretCast<uint32_t>(), p.nSize, p.cSize, pixels, channelsLast);
        PipeBarrier<PIPE_V>();
        WriteMaskMode(before.counting);
        WriteMask(before.high, before.low);
    }
}

}  // namespace AscendC
