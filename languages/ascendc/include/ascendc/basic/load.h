// Loading the cube unit
#pragma once

namespace AscendC {

/// LoadData2DParams, LoadData2dParams, LoadData2dTransposeParams, LoadData3DParamsV2, LoadData3DParamsV2Pro,
/// IsResetLoad3dConfig, LoadDataRepeatParam, InitConstValueParams, FmatrixMode: what to load
struct LoadData2DParams {
    constexpr LoadData2DParams() {}
    constexpr LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t id, uint16_t gap,
                               bool transpose, uint8_t mode)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(stride),
          sid(id),
          dstGap(gap),
          ifTranspose(transpose),
          addrMode(mode) {}
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
    constexpr LoadData2dTransposeParams() {}
    constexpr LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap,
                                        uint16_t fractalGap, uint8_t mode = 0)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(stride),
          dstGap(gap),
          dstFracGap(fractalGap),
          addrMode(mode) {}
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t addrMode = 0;
};

template <typename T>
struct LoadData3DParamsV2 {
    LoadData3DParamsV2() {}
    LoadData3DParamsV2(const uint8_t pads[4], uint16_t height, uint16_t width, uint16_t channels, uint16_t k,
                       uint16_t m, uint16_t kStart, uint16_t mStart, uint8_t stepW, uint8_t stepH, uint8_t windowW,
                       uint8_t windowH, uint8_t dilationW, uint8_t dilationH, bool transpose, bool smallK, T padding,
                       bool wideWindow = false, bool tallWindow = false, bool rightMatrix = false)
        : padList{pads[0], pads[1], pads[2], pads[3]},
          l1H(height),
          l1W(width),
          channelSize(channels),
          kExtension(k),
          mExtension(m),
          kStartPt(kStart),
          mStartPt(mStart),
          strideW(stepW),
          strideH(stepH),
          filterW(windowW),
          filterH(windowH),
          dilationFilterW(dilationW),
          dilationFilterH(dilationH),
          enTranspose(transpose),
          enSmallK(smallK),
          padValue(padding),
          filterSizeW(wideWindow),
          filterSizeH(tallWindow),
          fMatrixCtrl(rightMatrix) {}
    uint8_t padList[4] = {};
    uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false;
    T padValue{};
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

struct LoadData3DParamsV2Pro {
    constexpr LoadData3DParamsV2Pro() {}
    constexpr LoadData3DParamsV2Pro(uint16_t channels, bool transpose, bool smallK, bool wideWindow, bool tallWindow,
                                    bool rightMatrix, uint64_t extent, uint64_t filter)
        : channelSize(channels), enTranspose(transpose), enSmallK(smallK), filterSizeW(wideWindow),
          filterSizeH(tallWindow), fMatrixCtrl(rightMatrix), extConfig(extent), filterConfig(filter) {}
    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

struct IsResetLoad3dConfig {
    constexpr IsResetLoad3dConfig(bool fmatrix = true, bool padding = true)
        : isSetFMatrix(fmatrix), isSetPadding(padding) {}
    bool isSetFMatrix, isSetPadding;
};
constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

struct LoadDataRepeatParam {
    constexpr LoadDataRepeatParam(uint16_t stride = 0, uint8_t repeats = 1, uint8_t mode = 0)
        : repeatStride(stride), repeatTime(repeats), repeatMode(mode) {}
    uint16_t repeatStride;
    uint8_t repeatTime, repeatMode;
};

template <typename T>
struct InitConstValueParams {
    InitConstValueParams() {}
    InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
    InitConstValueParams(uint16_t repeats, T value) : repeatTimes(repeats), initValue(value) {}
    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue{};
};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

/// SetFmatrix, SetLoadDataPaddingValue, SetLoadDataBoundary, SetLoadDataRepeat: the registers of image-to-column loads
inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[4], const FmatrixMode& mode) {
    ASCENDC_ON_CUBE {
        uint64_t word = width | uint64_t{height} << 16;
        for (int i = 0; i < 4; i++) word |= uint64_t{pads[i]} << (32 + 8 * i);
        if (mode == FmatrixMode::FMATRIX_LEFT) set_fmatrix(word);
        else set_fmatrix_b(word);
    }
}
template <typename T>
inline void SetLoadDataPaddingValue(const T value) {
    ASCENDC_ON_CUBE set_padding(DavsimLowering::BitsOf(value) * (sizeof(T) == 1 ? 0x0101 : 1));
}
inline void SetLoadDataBoundary(uint32_t bytes) { ASCENDC_ON_CUBE set_l1_3d_size(bytes); }
inline void SetLoadDataRepeat(const LoadDataRepeatParam& p) {
    ASCENDC_ON_CUBE set_l3d_rpt(p.repeatStride | uint64_t{p.repeatTime} << 16 | uint64_t{p.repeatMode} << 24);
}

/// Load3DSetFMatrixCal, Load3DSetPaddingCal: undocumented names for `SetFmatrix` and `SetLoadDataPaddingValue`
inline void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t pads[4]) {
    SetFmatrix(height, width, pads, FmatrixMode::FMATRIX_LEFT);
}
template <typename T> inline void Load3DSetPaddingCal(const T value) { SetLoadDataPaddingValue(value); }

namespace DavsimLowering {

// Loads only move elements, so the types of one width share an instruction.
template <typename T>
using Loaded =
    std::conditional_t<BITS<T> == 4, void,
                       std::conditional_t<sizeof(T) == 1, int8_t, std::conditional_t<sizeof(T) == 2, half, float>>>;

template <typename T>
inline Loaded<T>* Fractals(const LocalTensor<T>& tensor, int argument, int64_t count) {
    return OperandAs<Loaded<T>>(tensor, argument, count * BYTE_PER_FRACTAL);
}

// How the index of a fractal moves. Only a load from GM to L1 heeds `addrMode`.
constexpr auto RISING = static_cast<addr_cal_mode_t>(0), FALLING = static_cast<addr_cal_mode_t>(1);

constexpr const char* NO_SUCH_LOAD = "has no path between these two memories for this type on A2 and A3";

}  // namespace DavsimLowering

/// LoadData, LoadDataImpl, LoadDataWithTranspose, LoadDataWithSparse: fractals from GM or L1, and images as columns
template <typename T>
inline void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& p) {
    using namespace DavsimLowering;
    ASCENDC_ON_CUBE {
        auto* to = Fractals(dst, 0, Span(p.repeatTimes, 1 + p.dstGap, 1));
        auto* from = Fractals(src, 1, p.startIndex + Span(p.repeatTimes, p.srcStride, 1));
#define ASCENDC_LOAD(intrinsic)                                                               \
    intrinsic(to, from, p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, 0,                \
              p.ifTranspose && BITS<T> != 4, RISING)
        if (MemoryOf(src) != Hardware::L1 || (MemoryOf(dst) != Hardware::L0A && MemoryOf(dst) != Hardware::L0B))
            Refuse(NO_SUCH_LOAD);
        else if constexpr (BITS<T> == 4)
            MemoryOf(dst) == Hardware::L0A ? ASCENDC_LOAD(load_cbuf_to_ca_s4) : ASCENDC_LOAD(load_cbuf_to_cb_s4);
        else MemoryOf(dst) == Hardware::L0A ? ASCENDC_LOAD(load_cbuf_to_ca) : ASCENDC_LOAD(load_cbuf_to_cb);
#undef ASCENDC_LOAD
    }
}

template <typename T>
inline void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& p) {
    using namespace DavsimLowering;
    using Moved = std::conditional_t<BITS<T> == 4, int8_t, Loaded<T>>;
    ASCENDC_ON_CUBE {
        auto* to = OperandAs<Moved>(dst, 0, Span(p.repeatTimes, 1 + p.dstGap, 1) * BYTE_PER_FRACTAL);
#define ASCENDC_LOAD(intrinsic)                                                                \
    intrinsic(to, (Moved*)src.address_, p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, 0, \
              MemoryOf(dst) == Hardware::L1 && p.addrMode != 0 ? FALLING : RISING)
        if (MemoryOf(dst) == Hardware::L0A) ASCENDC_LOAD(load_gm_to_ca);
        else if (MemoryOf(dst) == Hardware::L0B) ASCENDC_LOAD(load_gm_to_cb);
        else if (MemoryOf(dst) == Hardware::L1) ASCENDC_LOAD(load_gm_to_cbuf);
        else Refuse(NO_SUCH_LOAD);
#undef ASCENDC_LOAD
    }
}

template <typename T>
inline void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                  const LoadData2dTransposeParams& p) {
    using namespace DavsimLowering;
    constexpr int64_t square = BITS<T> == 4 ? 4 : BITS<T> == 16 ? 1 : 2;  // In fractals.
    ASCENDC_ON_CUBE {
        auto* to = Fractals(dst, 0, Span(p.repeatTimes, 1 + p.dstGap, Span(square, 1 + p.dstFracGap, 1)));
        auto* from = Fractals(src, 1, (p.startIndex + Span(p.repeatTimes, p.srcStride, 1)) * square);
#define ASCENDC_LOAD(intrinsic) \
    intrinsic(to, from, p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, RISING, p.dstFracGap)
        if constexpr (BITS<T> == 4)
            MemoryOf(dst) == Hardware::L0B ? ASCENDC_LOAD(load_cbuf_to_cb_transpose_s4) : Refuse(NO_SUCH_LOAD);
        else if (MemoryOf(dst) == Hardware::L0A) ASCENDC_LOAD(load_cbuf_to_ca_transpose);
        else if (MemoryOf(dst) == Hardware::L0B) ASCENDC_LOAD(load_cbuf_to_cb_transpose);
        else Refuse(NO_SUCH_LOAD);
#undef ASCENDC_LOAD
    }
}

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = T>
inline void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& p) {
    using namespace DavsimLowering;
    ASCENDC_ON_CUBE {
        // Always the left register, even if `fMatrixCtrl` makes the load read the right one.
        if constexpr (config.isSetFMatrix) SetFmatrix(p.l1H, p.l1W, p.padList, FmatrixMode::FMATRIX_LEFT);
        if constexpr (config.isSetPadding) SetLoadDataPaddingValue(p.padValue);
        auto* to = Fractals(dst, 0, Units(p.mExtension, BLOCK_CUBE) * Units(p.kExtension, PER_BLOCK<T>));
        auto* from = Fractals(src, 1, 0);
#define ASCENDC_LOAD(intrinsic)                                                                              \
    intrinsic(to, from, p.kExtension, p.mExtension, p.kStartPt, p.mStartPt, p.strideW, p.strideH, p.filterW, \
              p.filterH, p.dilationFilterW, p.dilationFilterH, p.filterSizeW, p.filterSizeH, p.enTranspose,  \
              p.fMatrixCtrl, p.channelSize)
        if constexpr (BITS<T> == 4)
            MemoryOf(dst) == Hardware::L0A ? ASCENDC_LOAD(img2colv2_cbuf_to_ca_s4) : Refuse(NO_SUCH_LOAD);
        else if (MemoryOf(dst) == Hardware::L0A) ASCENDC_LOAD(img2colv2_cbuf_to_ca);
        else if constexpr (BITS<T> == 8) Refuse(NO_SUCH_LOAD);
        else MemoryOf(dst) == Hardware::L0B ? ASCENDC_LOAD(img2colv2_cbuf_to_cb) : Refuse(NO_SUCH_LOAD);
#undef ASCENDC_LOAD
    }
}

namespace DavsimLowering {
constexpr IsResetLoad3dConfig KEEP_LOAD3D_REGISTERS{false, false};
}

template <typename T>
inline void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& p) {
    const uint8_t unused[4] = {};
    const uint64_t extent = p.extConfig, filter = p.filterConfig;
    LoadData<T, DavsimLowering::KEEP_LOAD3D_REGISTERS>(
        dst, src,
        LoadData3DParamsV2<T>(unused, 0, 0, p.channelSize, extent, extent >> 16, extent >> 32, extent >> 48, filter,
                              filter >> 8, filter >> 16, filter >> 24, filter >> 32, filter >> 40, p.enTranspose,
                              p.enSmallK, T{}, p.filterSizeW, p.filterSizeH, p.fMatrixCtrl));
}

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = T>
inline void LoadDataImpl(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params) {
    LoadData<T, config>(dst, src, params);
}
template <typename T, typename Src, typename Params>
inline void LoadDataImpl(const LocalTensor<T>& dst, const Src& src, const Params& params) {
    LoadData(dst, src, params);
}

template <typename T = int8_t, typename U = uint8_t>
inline void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& indices,
                               const LoadData2DParams& p) {
    ASCENDC_TYPES(LoadDataWithSparse, T, int8_t);
    ASCENDC_ON_CUBE load_cbuf_to_cb_sp(DavsimLowering::Fractals(dst, 0, p.repeatTimes),
                                       (T*)(src.GetPhyAddr() | indices.GetPhyAddr() << 32), p.startIndex,
                                       p.repeatTimes);
}

/// Fill, InitConstValue: a constant into L1, L0A or L0B
template <typename T, typename U = T>
inline void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& p) {
    static_assert(sizeof(U) == 2 || sizeof(U) == 4,
                  "Fill does not take this type on A2 and A3, only those of 16 or 32 bits");
    using namespace DavsimLowering;
    ASCENDC_ON_CUBE {
        const int64_t config = p.repeatTimes | int64_t{p.blockNum} << 16 | int64_t{p.dstGap} << 32;
        const int64_t unit = MemoryOf(dst) == Hardware::L1 ? ONE_BLK_SIZE : BYTE_PER_FRACTAL;
        const uint32_t word = BitsOf(p.initValue) * (sizeof(U) == 2 ? 0x10001 : 1);
        auto* to = OperandAs<uint32_t>(dst, 0, Span(p.repeatTimes, p.blockNum + p.dstGap, p.blockNum) * unit);
        if (MemoryOf(dst) == Hardware::L1) create_cbuf_matrix(to, config, word);
        else if (MemoryOf(dst) == Hardware::L0A) create_ca_matrix(to, config, word);
        else if (MemoryOf(dst) == Hardware::L0B) create_cb_matrix(to, config, word);
        else Refuse("takes only tensors in L1, L0A and L0B; use Duplicate for UB");
    }
}
template <typename T, typename U = T>
inline void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) { Fill(dst, params); }

}  // namespace AscendC
