// Storing the cube unit's results
#pragma once

namespace AscendC {

/// FixpipeParamsV220, FixpipeParams, DataCopyCO12DstParams, FixpipeConfig, CO2Layout, CFG_NZ, CFG_ROW_MAJOR: what to
/// store
using ::QuantMode_t;

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
    FixpipeParamsV220() {}
    FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t source, uint32_t target, bool relu, QuantMode_t quant = NoQuant)
        : nSize(n), mSize(m), srcStride(source), dstStride(target), quantPre(quant), reluEn(relu) {}
    FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t source, uint32_t target, bool relu, QuantMode_t quant,
                      uint64_t scale, uint16_t matrices = 1, uint16_t srcMatrix = 0, uint16_t dstMatrix = 0,
                      uint8_t flag = 0, bool split = false)
        : nSize(n), mSize(m), srcStride(source), dstStride(target), quantPre(quant), deqScalar(scale), ndNum(matrices),
          srcNdStride(srcMatrix), dstNdStride(dstMatrix), reluEn(relu), unitFlag(flag), isChannelSplit(split) {}
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar;  // Unset, as in the vendor's library.
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

struct DataCopyCO12DstParams {
    constexpr DataCopyCO12DstParams() {}
    constexpr DataCopyCO12DstParams(uint16_t n, uint16_t m, uint32_t target, uint16_t source, QuantMode_t quant,
                                    uint8_t relu, bool split, bool toRows)
        : nSize(n),
          mSize(m),
          dstStride(target),
          srcStride(source),
          quantPre(quant),
          reluPre(relu),
          channelSplit(split),
          nz2ndEn(toRows) {}
    uint8_t sid = 0;
    uint16_t nSize = 0, mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    uint8_t unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
};

struct QuantParams {
    constexpr QuantParams(QuantMode_t mode = NoQuant, uint64_t scale = 0) : quantPre(mode), deqScalar(scale) {}
    QuantMode_t quantPre;
    uint64_t deqScalar;
};

struct Nz2NdParams {
    constexpr Nz2NdParams() {}
    constexpr Nz2NdParams(bool enable, uint16_t matrices, uint16_t srcMatrix, uint16_t dstMatrix, uint16_t n)
        : nz2ndEn(enable), ndNum(matrices), srcNdStride(srcMatrix), dstNdStride(dstMatrix), originalNSize(n) {}
    bool nz2ndEn = false;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;
};

// The older form: a burst is a column of fractals, and its length and `dstStride` are in blocks.
// `srcStride` is a gap in fractals, after the burst is rounded up to whole ones.
template <typename T = int32_t>
struct FixpipeParams {
    constexpr FixpipeParams() {}
    constexpr FixpipeParams(uint16_t count, uint16_t length, uint16_t sourceGap, uint32_t targetGap)
        : cburstNum(count), burstLen(length), srcStride(sourceGap), dstStride(targetGap) {}
    uint16_t cburstNum = 0, burstLen = 1, srcStride = 0;
    uint32_t dstStride = 0;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;
};

/// SetFixpipeNz2ndFlag, SetFixpipePreQuantFlag, SetFixPipeConfig: the fixpipe's registers; a request to clear
/// the unit flags is ignored, and the run says so
inline void SetFixpipeNz2ndFlag(uint16_t matrices, uint16_t srcStride, uint16_t dstStride) {
    ASCENDC_ON_CUBE set_nd_para(matrices | uint64_t{srcStride} << 16 | uint64_t{dstStride} << 32);
}
inline void SetFixpipePreQuantFlag(uint64_t config) { ASCENDC_ON_CUBE set_quant_pre(config); }

namespace DavsimLowering {
inline void WriteFpc(uint64_t reluAddress, uint64_t quantAddress, bool clearUnitFlags) {
    ASCENDC_ON_CUBE {
        if (clearUnitFlags)
            Note("SetFixPipeConfig's request to clear the unit flags is ignored: they start clear here, and a kernel "
                 "that needs one cleared later deadlocks instead of passing");
        set_fpc((reluAddress >> 6 & 255) | (quantAddress >> 7 & 255) << 8);
    }
}
}  // namespace DavsimLowering

template <typename T>
inline void SetFixPipeConfig(const LocalTensor<T>& relu, const LocalTensor<T>& quant, bool clearUnitFlags = false) {
    DavsimLowering::WriteFpc(relu.GetPhyAddr(), quant.GetPhyAddr(), clearUnitFlags);
}
template <typename T, bool setRelu = false>
inline void SetFixPipeConfig(const LocalTensor<T>& table, bool clearUnitFlags = false) {
    DavsimLowering::WriteFpc(setRelu ? table.GetPhyAddr() : 0, setRelu ? 0 : table.GetPhyAddr(), clearUnitFlags);
}

namespace DavsimLowering {

template <typename T, typename U>
constexpr bool STORABLE = SupportType<U, float, int32_t>() &&
    (SupportType<T, U, half, int8_t, uint8_t>() || (__is_same(U, float) && __is_same(T, bfloat16_t)));

template <typename T, typename U, typename Dst>
inline void Drain(const Dst& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& p) {
    constexpr bool toGm = __is_same(Dst, GlobalTensor<T>);
    ASCENDC_ON_CUBE {
        if constexpr (!STORABLE<T, U> || (!toGm && __is_same(T, U))) {
            Refuse("does not take this pair of types on this path on A2 and A3");
        } else {
            const int64_t columns = Units(p.nSize, BLOCK_CUBE), unit = p.channelSplit ? BLOCK_CUBE / 2 : BLOCK_CUBE;
            if (!p.nz2ndEn && p.nSize % unit != 0) Report(Fault::RAGGED_FRACTAL, Hardware::GM, 0, p.nSize, unit);
            U* from = Operand(src, 1, Bytes<U>(Span(columns, p.srcStride, p.mSize) * BLOCK_CUBE));
            if constexpr (toGm)
                copy_matrix_cc_to_gm(dst.address_, from, 0, p.nSize, p.mSize, p.dstStride, p.srcStride, p.unitFlag,
                                     p.quantPre, p.reluPre, p.channelSplit, p.nz2ndEn);
            else
                copy_matrix_cc_to_cbuf(
                    Operand(dst, 0, Span(Units(p.nSize, PER_BLOCK<T>), p.dstStride, p.mSize) * ONE_BLK_SIZE), from, 0,
                    p.nSize, p.mSize, p.dstStride, p.srcStride, p.unitFlag, p.quantPre, p.reluPre, false, false);
        }
    }
}

// `scales` is a tensor in L1 with a word for each column, or null.
template <typename T, typename U, typename Dst>
inline void Fix(const Dst& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>* scales, bool toRows,
                const FixpipeParamsV220& p) {
    constexpr int64_t TABLE_COLUMNS = 256;
    ASCENDC_ON_CUBE {
        toRows = toRows && __is_same(Dst, GlobalTensor<T>);
        DataCopyCO12DstParams part(p.nSize, p.mSize, p.dstStride, p.srcStride, p.quantPre, p.reluEn, p.isChannelSplit,
                                   toRows);
        part.unitFlag = p.unitFlag;
        if (toRows) SetFixpipeNz2ndFlag(p.ndNum, p.srcNdStride, p.dstNdStride);
        if (p.quantPre == DEQF16 || p.quantPre == QF322B8_PRE || p.quantPre == REQ8)
            SetFixpipePreQuantFlag(p.deqScalar);
        if (scales == nullptr) {
            if constexpr (__is_same(Dst, GlobalTensor<T>)) PipeBarrier<PIPE_FIX>();
            return Drain<T>(dst, src, part);
        }
        const LocalTensor<uint64_t> table(TPosition::C2PIPE2GM, 0, TABLE_COLUMNS);
        SetFixPipeConfig(table);
        for (int64_t column = 0; column < p.nSize; column += TABLE_COLUMNS) {
            part.nSize = Least(TABLE_COLUMNS, p.nSize - column);
            PipeBarrier<PIPE_FIX>();
            DataCopy(table, (*scales)[column], RoundUp(part.nSize, BLOCK_CUBE));
            PipeBarrier<PIPE_FIX>();
            Drain<T>(dst[toRows ? column : column * p.dstStride], src[column * p.srcStride], part);
        }
    }
}

template <typename T, typename U>
inline FixpipeParamsV220 Modernised(const FixpipeParams<U>& old) {
    constexpr int64_t rowBlocks = BLOCK_CUBE / PER_BLOCK<U>;
    const Nz2NdParams& rows = old.nz2ndParams;
    const int64_t m = old.burstLen / rowBlocks;
    return FixpipeParamsV220(
        rows.nz2ndEn ? rows.originalNSize : old.cburstNum * BLOCK_CUBE, m,
        RoundUp(m, BLOCK_CUBE) + old.srcStride * BLOCK_CUBE,
        old.dstStride + (rows.nz2ndEn ? 0 : m * Units(BLOCK_CUBE, PER_BLOCK<T>)), old.reluEn, old.quantParams.quantPre,
        old.quantParams.deqScalar, rows.ndNum, rows.srcNdStride, rows.dstNdStride, old.unitFlag);
}

}  // namespace DavsimLowering

/// Fixpipe: from L0C to GM or L1, with casts, quantisation, ReLU and NZ to ND; also `DataCopy` with
/// DataCopyCO12DstParams
#define ASCENDC_FIXPIPE(Dst)                                                                                        \
    template <typename T, typename U>                                                                               \
    inline void DataCopy(const Dst<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params) {       \
        DavsimLowering::Drain<T>(dst, src, params);                                                                       \
    }                                                                                                               \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                  \
    inline void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params) {            \
        DavsimLowering::Fix<T>(dst, src, nullptr, config.format == CO2Layout::ROW_MAJOR, params);                         \
    }                                                                                                               \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename = uint64_t>             \
    inline void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,          \
                        const FixpipeParamsV220& params) {                                                          \
        DavsimLowering::Fix<T>(dst, src, &scales, config.format == CO2Layout::ROW_MAJOR, params);                         \
    }                                                                                                               \
    template <typename T, typename U>                                                                               \
    inline void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParams<U>& params) {             \
        DavsimLowering::Fix<T>(dst, src, nullptr, params.nz2ndParams.nz2ndEn, DavsimLowering::Modernised<T>(params));           \
    }                                                                                                               \
    template <typename T, typename U>                                                                               \
    inline void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,          \
                        const FixpipeParams<U>& params) {                                                           \
        DavsimLowering::Fix<T>(dst, src, &scales, params.nz2ndParams.nz2ndEn, DavsimLowering::Modernised<T>(params));           \
    }
ASCENDC_FIXPIPE(GlobalTensor)
ASCENDC_FIXPIPE(LocalTensor)
#undef ASCENDC_FIXPIPE

}  // namespace AscendC
