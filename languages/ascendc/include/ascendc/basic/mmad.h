// Matrix multiplication
#pragma once

/// UFMode0, UFMode2, UFMode3: values of `unitFlag`
enum { UFMode0 = 0, UFMode2 = 2, UFMode3 = 3 };

namespace AscendC {

/// Mmad, MmadParams, MmadImpl, MmadWithSparse: for half, bfloat16_t, float, int8_t and int4b_t, with or without a bias
struct MmadParams {
    constexpr MmadParams() {}
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool fromBias, bool fromZero)
        : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixSource(fromBias), cmatrixInitVal(fromZero) {}
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulate, int32_t offset, bool sparse,
                         bool winogradA, bool winogradB)
        : m(rows),
          n(columns),
          k(depth),
          isBias(accumulate),
          fmOffset(offset),
          enSsparse(sparse),
          enWinogradA(winogradA),
          enWinogradB(winogradB) {}
    uint16_t m = 0, n = 0, k = 0;
    bool isBias = false;
    int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true, disableGemv = false;
};

namespace DavsimLowering {

template <bool sparse, typename T, typename U, typename S>
inline void Multiply(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
                     uint64_t biasAddress, bool fromBias, bool fromZero, const MmadParams& p) {
    constexpr bool floats = SupportType<U, half, bfloat16_t, float>(), integers = SupportType<U, int8_t, int4b_t>();
    ASCENDC_ON_CUBE {
        if constexpr (!__is_same(U, S) || !(floats ? __is_same(T, float) : integers && __is_same(T, int32_t))) {
            Refuse("takes only half, bfloat16_t or float into float, and int8_t or int4b_t into int32_t, on A2 and A3");
        } else {
            const int64_t m = RoundUp(p.m, BLOCK_CUBE), n = RoundUp(p.n, BLOCK_CUBE), k = RoundUp(p.k, PER_BLOCK<U>);
            if (dst.GetPhyAddr() % 1024 != 0) Report(Fault::RESULT_MISALIGNED, Hardware::GM, 0, dst.GetPhyAddr(), 1024);
            auto* c =
                reinterpret_cast<T*>(reinterpret_cast<uint64_t>(Operand(dst, 0, Bytes<T>(m * n))) | biasAddress << 32);
            auto* a = Operand(left, 1, Bytes<U>((p.m == 1 ? 1 : m) * k));
            auto* b = Operand(right, 2, Bytes<U>(k * n) / (sparse ? 2 : 1));
            if constexpr (sparse) mad_sp(c, a, b, p.m, p.k, p.n, p.unitFlag, fromBias, fromZero);
            else if constexpr (BITS<U> == 4)
                mad_s4(c, a, b, p.m, p.k, p.n, p.unitFlag, p.kDirectionAlign, fromBias, fromZero);
            else mad(c, a, b, p.m, p.k, p.n, p.unitFlag, p.kDirectionAlign, fromBias, fromZero);
        }
    }
}

}  // namespace DavsimLowering

template <typename T, typename U, typename S>
inline void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
                 const MmadParams& p) {
    DavsimLowering::Multiply<false>(dst, left, right, 0, p.cmatrixSource, p.cmatrixInitVal && !p.isBias, p);
}
template <typename T, typename U, typename S, typename V>
inline void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
                 const LocalTensor<V>& bias, const MmadParams& p) {
    const bool inTable = DavsimLowering::MemoryOf(bias) == Hardware::BIAS;
    DavsimLowering::Multiply<false>(dst, left, right, inTable ? bias.GetPhyAddr() : 0, inTable, p.cmatrixInitVal, p);
}
template <typename... Arguments>
inline void MmadImpl(const Arguments&... arguments) { Mmad(arguments...); }

template <typename T = int32_t, typename U = int8_t>
inline void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<U>& right,
                           const MmadParams& p) {
    ASCENDC_TYPES(MmadWithSparse, U, int8_t);
    DavsimLowering::Multiply<true>(dst, left, right, 0, p.cmatrixSource, p.cmatrixInitVal, p);
}

/// SetHF32Mode, HF32Mode, SetHF32TransMode, HF32TransMode, SetMMRowMajor, SetMMColumnMajor, SetMMLayoutTransform: modes
enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };
inline void SetHF32Mode(bool enable) { DavsimLowering::WriteCtrl(DavsimLowering::CTRL_HF32, enable); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool towardsZero) { DavsimLowering::WriteCtrl(DavsimLowering::CTRL_HF32_ROUNDING, towardsZero); }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }
inline void SetMMLayoutTransform(bool rowMajor) { DavsimLowering::WriteCtrl(DavsimLowering::CTRL_N_FIRST, rowMajor); }
inline void SetMMRowMajor() { SetMMLayoutTransform(true); }
inline void SetMMColumnMajor() { SetMMLayoutTransform(false); }

}  // namespace AscendC
