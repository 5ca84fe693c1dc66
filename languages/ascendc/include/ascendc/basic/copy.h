// Copies
#pragma once

namespace AscendC {

/// DataCopyParams, DataCopyExtParams, DataCopyPadParams, DataCopyPadExtParams, DataCopyEnhancedParams, BlockMode,
/// DeqScale, Nd2NzParams, Nz2NdParamsFull, SliceInfo, CopyRepeatParams: what to copy
struct DataCopyParams {
    constexpr DataCopyParams() {}
    constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t sourceGap, uint16_t targetGap)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap) {}
    uint16_t blockCount = 1, blockLen = 0;
    union { uint16_t srcStride = 0, srcGap; };
    union { uint16_t dstStride = 0, dstGap; };
};

struct DataCopyExtParams {
    constexpr DataCopyExtParams() {}
    constexpr DataCopyExtParams(uint16_t count, uint32_t length, uint32_t sourceGap, uint32_t targetGap,
                                uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap), rsv(reserved) {}
    uint16_t blockCount = 1;
    uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    constexpr DataCopyPadExtParams() {}
    constexpr DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue{};
};

// Its padding value is the element's bits.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE,
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

// Only older chips act on these.
struct DataCopyEnhancedParams {
    constexpr DataCopyEnhancedParams() {}
    constexpr DataCopyEnhancedParams(BlockMode mode, DeqScale scale = DeqScale::DEQ_NONE, uint64_t scaleValue = 0,
                                     uint8_t storeMode = 0, bool relu = false, pad_t pad = PAD_NONE,
                                     uint64_t padding = 0)
        : blockMode(mode), deqScale(scale), deqValue(scaleValue), sidStoreMode(storeMode), isRelu(relu), padMode(pad),
          padValue(padding) {}
    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    pad_t padMode = PAD_NONE;
    uint64_t padValue = 0, deqTensorAddr = 0;
};

struct Nd2NzParams {
    constexpr Nd2NzParams() {}
    constexpr Nd2NzParams(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t srcMatrix, uint16_t srcRow,
                          uint16_t dstC0, uint16_t dstRow, uint16_t dstMatrix)
        : ndNum(matrices), nValue(rows), dValue(columns), srcNdMatrixStride(srcMatrix), srcDValue(srcRow),
          dstNzC0Stride(dstC0), dstNzNStride(dstRow), dstNzMatrixStride(dstMatrix) {}
    uint16_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
    constexpr Nz2NdParamsFull() {}
    constexpr Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t srcMatrix,
                              uint16_t srcColumn, uint16_t dstRow, uint16_t dstMatrix)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(srcMatrix),
          srcNStride(srcColumn),
          dstDStride(dstRow),
          dstNdMatrixStride(dstMatrix) {}
    uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0, dstDStride = 0,
             dstNdMatrixStride = 1;
};

struct SliceInfo {
    constexpr SliceInfo() {}
    constexpr SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t length = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(length) {}
    uint32_t startIndex = 0, endIndex = ONE_BLK_SIZE - 1, stride = 0, burstLen = ONE_BLK_SIZE, shapeValue = 0;
};

struct CopyRepeatParams {
    constexpr CopyRepeatParams() {}
    constexpr CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat) {}
    uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

namespace DavsimLowering {

// Wider than DataCopyParams, so that a count too large for the hardware is reported.
struct Bursts {
    Bursts(const DataCopyParams& p) : count(p.blockCount), length(p.blockLen), srcGap(p.srcGap), dstGap(p.dstGap) {}
    explicit Bursts(int64_t blocks) : count(1), length(blocks), srcGap(0), dstGap(0) {}
    int64_t Reach(int64_t gap) const { return Span(count, length + gap, length) * ONE_BLK_SIZE; }
    int64_t count, length, srcGap, dstGap;
};

template <typename T>
inline Bursts WholeBlocks(uint32_t count, Hardware memory, int64_t blocksPerUnit = 1) {
    const int64_t unit = blocksPerUnit * PER_BLOCK<T>;
    if (count % unit != 0 && OnThisCore(memory))
        Report(Fault::ROUNDED_DOWN, Hardware::GM, 0, count, count - count % unit);
    return Bursts(count / unit);
}

inline L1Copy ForCube(uint64_t source, const Bursts& b) {
    return {source, 0, 0, {uint16_t(b.count), uint16_t(b.length), uint16_t(b.srcGap), uint16_t(b.dstGap)}};
}
inline L1Copy ForCube(uint64_t source, const Nd2NzParams& p, uint16_t elementBytes) {
    return {source, 0, elementBytes, {p.ndNum, p.nValue, p.dValue, p.srcNdMatrixStride, p.srcDValue, p.dstNzC0Stride,
                                      p.dstNzNStride, p.dstNzMatrixStride}};
}

template <typename T>
inline bool InTscm(const LocalTensor<T>& tensor) {
    return g_coreType == AIV && tensor.GetPosition() == static_cast<int>(TPosition::TSCM);
}

template <typename T>
inline void CopyBursts(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Bursts& b) {
    if (InTscm(dst)) return l1Copies.Note(dst.address_, ForCube((uint64_t)src.address_, b));
    if (!OnThisCore(MemoryOf(dst))) return;
    void *to = OperandAs<void>(dst, 0, b.Reach(b.dstGap)), *from = src.address_;
    if ASCEND_IS_AIV copy_gm_to_ubuf(to, from, 0, b.count, b.length, b.srcGap, b.dstGap);
    else if (MemoryOf(dst) == Hardware::L1)
        copy_gm_to_cbuf(to, from, 0, b.count, b.length, b.srcGap, b.dstGap, PAD_NONE);
    else Refuse("can copy from GM only to UB and L1");
}

template <typename T>
inline void CopyBursts(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Bursts& b) {
    if (!OnThisCore(MemoryOf(src))) return;
    void *to = dst.address_, *from = OperandAs<void>(src, 1, b.Reach(b.srcGap));
    if ASCEND_IS_AIV copy_ubuf_to_gm(to, from, 0, b.count, b.length, b.srcGap, b.dstGap);
    else if (MemoryOf(src) == Hardware::L1) copy_cbuf_to_gm(to, from, 0, b.count, b.length, b.srcGap, b.dstGap);
    else Refuse("with these arguments can copy to GM only from UB and L1; use Fixpipe for L0C");
}

template <typename T, typename U>
inline void CopyBursts(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Bursts& b) {
    if (!OnThisCore(MemoryOf(src))) return;
    if ASCEND_IS_AIV {
        if (MemoryOf(dst) != Hardware::UB) {
            const uint64_t staged = l1Copies.Stage(OperandAs<void>(src, 1, b.Reach(b.srcGap)), b.Reach(b.srcGap));
            return l1Copies.Note(dst.address_, ForCube(staged, b));
        }
        if (!__is_same(T, U)) return Refuse("cannot change the type of data in UB; use Cast");
        copy_ubuf_to_ubuf(OperandAs<void>(dst, 0, b.Reach(b.dstGap)), OperandAs<void>(src, 1, b.Reach(b.srcGap)), 0,
                          b.count, b.length, b.srcGap, b.dstGap);
    } else if (MemoryOf(src) == Hardware::L1 && MemoryOf(dst) == Hardware::BIAS) {
        copy_cbuf_to_bt(dst.GetPhyAddr(), OperandAs<void>(src, 1, 0), __is_same(U, half) && __is_same(T, float),
                        b.count, b.length, b.srcGap, b.dstGap);
    } else if (MemoryOf(src) == Hardware::L1 && MemoryOf(dst) == Hardware::FIXBUF) {
        copy_cbuf_to_fbuf(OperandAs<void>(dst, 0, 0), OperandAs<void>(src, 1, 0), b.count, b.length, b.srcGap,
                          b.dstGap);
    } else if (MemoryOf(src) == Hardware::L1 && MemoryOf(dst) == Hardware::L0C) {
        NotModelled("DataCopy from L1 to L0C");
    } else {
        Refuse("has no path between these two memories on A2 and A3");
    }
}

// The three widths of an intrinsic that pads by elements. Eight-byte elements move as pairs of four.
#define ASCENDC_BY_WIDTH(T, intrinsic, ...)                        \
    if constexpr (sizeof(T) == 1) intrinsic##_b8(__VA_ARGS__);     \
    else if constexpr (sizeof(T) == 2) intrinsic##_b16(__VA_ARGS__); \
    else intrinsic##_b32(__VA_ARGS__)

template <typename T>
inline void WritePadValue(uint64_t bits) { set_mov_pad_val(sizeof(T) == 1 ? (bits & 255) * 0x0101 : bits); }

template <typename T, typename Sizes, typename Value>
inline void CopyPadded(T* dst, const T* src, const Sizes& p, const DataCopyPadExtParams<Value>& pad) {
    constexpr int words = sizeof(T) > 4 ? sizeof(T) / 4 : 1;
    if (pad.isPad) WritePadValue<T>(BitsOf(pad.paddingValue));
    ASCENDC_BY_WIDTH(T, copy_gm_to_ubuf_align, (void*)dst, (void*)src, 0, p.blockCount, p.blockLen,
                     pad.leftPadding * words, pad.rightPadding * words, p.srcStride, p.dstStride);
}

template <typename T, typename Sizes>
inline void CopyUnpadded(T* dst, const T* src, const Sizes& p) {
    ASCENDC_BY_WIDTH(T, copy_ubuf_to_gm_align, (void*)dst, (void*)src, 0, p.blockCount, p.blockLen, 0, 0, p.srcStride,
                     p.dstStride);
}

inline int64_t PaddedReach(int64_t count, int64_t bytes, int64_t gapBlocks) {
    return Span(count, RoundUp(bytes, ONE_BLK_SIZE) + gapBlocks * ONE_BLK_SIZE, bytes);
}

template <typename T, typename Sizes, typename Value>
inline void CopyPadded(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Sizes& p,
                       const DataCopyPadExtParams<Value>& pad) {
    if (!OnThisCore(MemoryOf(dst))) return;
    if ASCEND_IS_AIC return Refuse("can copy from GM only to UB on A2 and A3");
    else {
        const int64_t bytes = p.blockLen + Bytes<T>(pad.leftPadding + pad.rightPadding);
        CopyPadded(OperandAs<T>(dst, 0, PaddedReach(p.blockCount, bytes, p.dstStride)), src.address_, p, pad);
    }
}

template <typename T, typename Sizes>
inline void CopyUnpadded(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Sizes& p) {
    if (!OnThisCore(MemoryOf(src))) return;
    if ASCEND_IS_AIC return Refuse("can copy to GM only from UB on A2 and A3");
    else CopyUnpadded(dst.address_, OperandAs<T>(src, 1, PaddedReach(p.blockCount, p.blockLen, p.srcStride)), p);
}

// Whether the vendor's copy from ND to NZ into UB does what its manual says. It adds the strides between matrices
// once, even to the first; ignores dstNzNStride; pads no ragged row; makes floats 16 wide; and after 255 rows steps
// by dValue.
template <typename T>
inline bool VendorFollowsManual(const Nd2NzParams& p) {
    const bool oneMatrix = p.ndNum <= 1 && p.srcNdMatrixStride == 0 && p.dstNzMatrixStride == 0;
    const bool wholeBlocks = p.dValue % PER_BLOCK<T> == 0 && (!__is_same(T, float) || p.dValue == PER_BLOCK<T>);
    return oneMatrix && wholeBlocks && p.dstNzNStride == 1 && (p.nValue <= 255 || p.srcDValue == p.dValue);
}

// The element at which the n-th run of a slice starts. Runs lie along the first dimension.
template <typename T>
inline int64_t SliceRun(const SliceInfo slices[], const ShapeInfo& shape, uint32_t dims, int64_t n) {
    int64_t offset = 0, pitch = 1;
    for (uint32_t d = 0; d < dims; d++) {
        const SliceInfo& s = slices[d];
        const int64_t step = s.stride + (d == 0 ? s.burstLen * PER_BLOCK<T> : 1);
        if (s.endIndex < s.startIndex) return -1;
        const int64_t runs = (s.endIndex - s.startIndex) / step + 1;  // The last is whole, even past endIndex.
        offset += (s.startIndex + n % runs * step) * pitch;
        n /= runs;
        pitch *= s.shapeValue != 0 ? s.shapeValue : shape.shape[d];
    }
    return n == 0 ? offset : -1;
}

template <typename T, typename Dst, typename Src>
inline void CopySlices(const Dst& dst, const Src& src, const SliceInfo dstSlices[], const SliceInfo srcSlices[],
                       uint32_t dims) {
    for (int64_t n = 0;; n++) {
        const int64_t to = SliceRun<T>(dstSlices, dst.GetShapeInfo(), dims, n);
        const int64_t from = SliceRun<T>(srcSlices, src.GetShapeInfo(), dims, n);
        if (to < 0 || from < 0) return;
        CopyBursts(dst[to], src[from], Bursts(srcSlices[0].burstLen));
    }
}

}  // namespace DavsimLowering

/// DataCopy: between GM and UB or L1, within UB, and from L1 to the bias table and the fixpipe's buffer; by count, in
/// bursts, in slices, from ND to NZ and from NZ to ND
#define ASCENDC_DATA_COPY(Dst, Src)                                                                        \
    template <typename T>                                                                                  \
    inline void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params,               \
                         const DataCopyEnhancedParams& = {}) {                                             \
        DavsimLowering::CopyBursts(dst, src, params);                                                            \
    }                                                                                                      \
    template <typename T>                                                                                  \
    inline void DataCopy(const Dst<T>& dst, const Src<T>& src, const SliceInfo dstSlices[],                \
                         const SliceInfo srcSlices[], uint32_t dims = 1) {                                 \
        DavsimLowering::CopySlices<T>(dst, src, dstSlices, srcSlices, dims);                                     \
    }
ASCENDC_DATA_COPY(LocalTensor, GlobalTensor)
ASCENDC_DATA_COPY(GlobalTensor, LocalTensor)
#undef ASCENDC_DATA_COPY

template <typename T, typename U>
inline void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
                     const DataCopyEnhancedParams& = {}) {
    DavsimLowering::CopyBursts(dst, src, params);
}

template <typename T>
inline void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count) {
    DavsimLowering::CopyBursts(dst, src, DavsimLowering::WholeBlocks<T>(count, DavsimLowering::MemoryOf(dst)));
}

template <typename T>
inline void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    DavsimLowering::CopyBursts(dst, src, DavsimLowering::WholeBlocks<T>(count, DavsimLowering::MemoryOf(src)));
}

template <typename T>
inline void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    using namespace DavsimLowering;
    const int64_t blocksPerUnit = MemoryOf(dst) == Hardware::BIAS ? 2 : MemoryOf(dst) == Hardware::FIXBUF ? 4 : 1;
    CopyBursts(dst, src, WholeBlocks<T>(count, MemoryOf(src), blocksPerUnit));
}

template <typename T>
inline void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& p) {
    using namespace DavsimLowering;
    constexpr int64_t perBlock = ONE_BLK_SIZE / sizeof(T);
    const int64_t columns = Units(p.dValue, perBlock);
    if (sizeof(T) > 4 && MemoryOf(dst) == Hardware::L1)
        return Refuse("from ND to NZ in L1 does not take 64-bit types on A2 and A3");
    if (InTscm(dst)) return l1Copies.Note(dst.address_, ForCube((uint64_t)src.address_, p, sizeof(T)));
    if (!OnThisCore(MemoryOf(dst))) return;
    if ASCEND_IS_AIC {
        using Moved = std::conditional_t<sizeof(T) == 1, int8_t, std::conditional_t<sizeof(T) == 2, half, float>>;
        const int64_t blocks = Span(columns, p.dstNzC0Stride, Span(p.nValue, p.dstNzNStride, 1));
        auto* to = OperandAs<Moved>(dst, 0, Span(p.ndNum, p.dstNzMatrixStride * sizeof(T), blocks * ONE_BLK_SIZE));
#define ASCENDC_ND2NZ(width)                                                                                    \
    copy_gm_to_cbuf_multi_nd2nz_##width(to, (Moved*)src.address_, 0, p.ndNum, p.nValue, p.dValue,               \
                                        p.srcNdMatrixStride, p.srcDValue, p.dstNzC0Stride, p.dstNzNStride,      \
                                        p.dstNzMatrixStride)
        if constexpr (sizeof(T) == 1) ASCENDC_ND2NZ(b8);
        else if constexpr (sizeof(T) == 2) ASCENDC_ND2NZ(b16);
        else ASCENDC_ND2NZ(b32s);
#undef ASCENDC_ND2NZ
    } else {
        // UB has no such instruction: each column of blocks is a copy of its own. This follows the manual.
        if (!VendorFollowsManual<T>(p)) Report(Fault::ND_TO_NZ_DISPUTED);
        for (int64_t matrix = 0; matrix < p.ndNum; matrix++) {
            for (int64_t column = 0; column < columns; column++) {
                const int64_t width = Least(perBlock, p.dValue - column * perBlock);
                const DataCopyExtParams rows(p.nValue, width * sizeof(T), (p.srcDValue - width) * sizeof(T),
                                             p.dstNzNStride - 1, 0);
                CopyPadded(dst[matrix * p.dstNzMatrixStride + column * p.dstNzC0Stride * perBlock],
                           src[matrix * p.srcNdMatrixStride + column * perBlock], rows,
                           DataCopyPadParams(width < perBlock, 0, perBlock - width, 0));
            }
        }
    }
}

template <typename T>
inline void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& p) {
    constexpr int64_t MOST_ROWS = 4095;
    for (int64_t matrix = 0; matrix < p.ndNum; matrix++) {
        const auto to = dst[matrix * p.dstNdMatrixStride];
        const auto from = src[matrix * p.srcNdMatrixStride * CUBE_MAX_SIZE];
        for (int64_t column = 0; column < p.dValue; column += BLOCK_CUBE) {
            const int64_t width = DavsimLowering::Least(BLOCK_CUBE, p.dValue - column);
            for (int64_t row = 0; row < p.nValue; row += MOST_ROWS) {
                const DataCopyExtParams rows(DavsimLowering::Least(MOST_ROWS, p.nValue - row), width * sizeof(T), 0,
                                             (p.dstDStride - width) * sizeof(T), 0);
                DavsimLowering::CopyUnpadded(to[row * p.dstDStride + column], from[column * p.srcNStride + row * BLOCK_CUBE],
                                       rows);
            }
        }
    }
}

template <typename T>
inline void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& p) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        const int64_t bytes = Span(p.ndNum, p.srcNdMatrixStride, Span(p.nValue, p.srcDValue, p.dValue)) * sizeof(T);
        l1Copies.Note(dst.address_, ForCube(l1Copies.Stage(OperandAs<void>(src, 1, bytes), bytes), p, sizeof(T)));
    }
}

/// DataCopyPad, SetPadValue: between GM and UB, of any length in bytes; from UB through GM to NZ in TSCM
template <typename T>
inline void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                        const DataCopyPadExtParams<T>& pad) {
    DavsimLowering::CopyPadded(dst, src, params, pad);
}
template <typename T>
inline void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params) {
    DavsimLowering::CopyUnpadded(dst, src, params);
}
template <typename T>
inline void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                        const DataCopyPadParams& pad) {
    DavsimLowering::CopyPadded(dst, src, params, pad);
}
template <typename T>
inline void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
    DavsimLowering::CopyUnpadded(dst, src, params);
}
template <typename T>
inline void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& rows,
                        Nd2NzParams fractals) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        if (MemoryOf(src) != Hardware::UB || MemoryOf(dst) != Hardware::L1)
            return Refuse("between local tensors can copy only from UB to L1");
        if (fractals.ndNum != 1) return Refuse("from UB to L1 takes only an ndNum of 1");
        const int64_t written = Span(rows.blockCount, int64_t{rows.blockLen} + rows.dstStride, rows.blockLen);
        const int64_t read = Bytes<T>(Span(fractals.nValue, fractals.srcDValue, fractals.dValue));
        const uint64_t room = l1Copies.Room(written > read ? written : read);
        CopyUnpadded(reinterpret_cast<T*>(room),
                     OperandAs<T>(src, 1, PaddedReach(rows.blockCount, rows.blockLen, rows.srcStride)), rows);
        // Eight-byte elements move as pairs of four.
        constexpr int words = sizeof(T) > 4 ? 2 : 1;
        fractals.dValue *= words, fractals.srcDValue *= words;
        l1Copies.Note(dst.address_, ForCube(room, fractals, sizeof(T) / words));
    }
}

template <typename T, TPosition position = TPosition::MAX>
inline void SetPadValue(T value) {
    ASCENDC_VECTOR_ONLY DavsimLowering::WritePadValue<T>(DavsimLowering::BitsOf(value));
}

/// Copy: within UB, under a mask
template <typename T, bool isSetMask = true>
inline void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, DavsimLowering::Mask mask, int64_t repeats,
                 const CopyRepeatParams& p) {
    using namespace DavsimLowering;
    ASCENDC_MOVES_WORDS(T) {
        Apply<T, isSetMask>(mask);
        vcopy(Strided<T, Word<T>>(dst, 0, repeats, p.dstStride, p.dstRepeatSize),
              Strided<T, Word<T>>(src, 1, repeats, p.srcStride, p.srcRepeatSize), repeats, p.dstStride, p.srcStride,
              p.dstRepeatSize, p.srcRepeatSize);
    }
}

/// DataCopyGM2UBImpl, DataCopyUB2GMImpl, DataCopyPadGm2UBImpl, DataCopyPadUB2GMImpl: undocumented forms over pointers
template <typename T>
inline void DataCopyGM2UBImpl(T* dst, T* src, const DataCopyParams& p) {
    ASCENDC_VECTOR_ONLY copy_gm_to_ubuf((void*)dst, (void*)src, 0, p.blockCount, p.blockLen, p.srcGap, p.dstGap);
}
template <typename T>
inline void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& p) {
    ASCENDC_VECTOR_ONLY copy_ubuf_to_gm((void*)dst, (void*)src, 0, p.blockCount, p.blockLen, p.srcGap, p.dstGap);
}
template <typename T, typename Sizes = DataCopyExtParams, typename Value = T>
inline void DataCopyPadGm2UBImpl(T* dst, T* src, const Sizes& params, const DataCopyPadExtParams<Value>& pad) {
    ASCENDC_VECTOR_ONLY DavsimLowering::CopyPadded(dst, src, params, pad);
}
template <typename T, typename Sizes = DataCopyExtParams>
inline void DataCopyPadUB2GMImpl(T* dst, T* src, const Sizes& params) {
    ASCENDC_VECTOR_ONLY DavsimLowering::CopyUnpadded(dst, src, params);
}

}  // namespace AscendC
