// Matmul's undocumented helpers
#pragma once

namespace AscendC {

namespace DavsimMatmulParts {
// Any other function of these names wins, since it needs no such conversion.
struct Integer {
    template <typename T, typename = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
    constexpr Integer(T from) : value(from) {}
    int64_t value;
};
}  // namespace DavsimMatmulParts

/// CeilDiv, CeilT, CeilNoLog, Align, AlignDown, CeilAlign, CeilAlignT: quotients and multiples
constexpr int64_t CeilDiv(DavsimMatmulParts::Integer a, DavsimMatmulParts::Integer b) {
    return DavsimLowering::Units(a.value, b.value);
}
#define ASCENDC_ROUNDING(Name, result)                                           \
    template <typename T> constexpr T Name(T a, DavsimMatmulParts::Integer by) { \
        const T unit = by.value;                                                 \
        return result;                                                           \
    }
ASCENDC_ROUNDING(CeilT, (a + unit - 1) / unit)
ASCENDC_ROUNDING(CeilAlign, CeilT(a, unit) * unit)
ASCENDC_ROUNDING(CeilAlignT, CeilT(a, unit) * unit)
ASCENDC_ROUNDING(CeilNoLog, unit == 0 ? 0 : CeilT(a, unit))
ASCENDC_ROUNDING(Align, CeilNoLog(a, unit) * unit)
ASCENDC_ROUNDING(AlignDown, unit == 0 ? 0 : a - a % unit)
#undef ASCENDC_ROUNDING
// Two numbers of one type keep it, where the basic API's `Ceil` would make them uint32_t. The empty pack lets a kernel's
// own template of this name win.
template <typename T, typename... None>
constexpr std::enable_if_t<std::is_arithmetic_v<T> && sizeof...(None) == 0, T> Ceil(T a, T unit, None...) {
    return (a + unit - 1) / unit;
}

/// PhyPosIsGM, PhyPosIsL1, PhyPosIsUB, PhyPosIsL0C: the memory of a position
constexpr bool PhyPosIsGM(TPosition position) { return GetPhyType(position) == Hardware::GM; }
constexpr bool PhyPosIsL1(TPosition position) { return GetPhyType(position) == Hardware::L1; }
constexpr bool PhyPosIsUB(TPosition position) { return GetPhyType(position) == Hardware::UB; }
constexpr bool PhyPosIsL0C(TPosition position) { return GetPhyType(position) == Hardware::L0C; }

/// ToMatmulConfig, DoMatmulNorm, DoMatmulMDL, DoMatmulSpecialMDL, DoMatmulBasicBlock, DoMatmulIBShareNorm: what a
/// configuration or a constant tiling asks for
constexpr const MatmulConfig& ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }
#define ASCENDC_ASKS_FOR(Name, field) \
    template <class Config> constexpr bool Name(const Config& config) { return ToMatmulConfig(config).field; }
ASCENDC_ASKS_FOR(DoMatmulNorm, doNorm)
ASCENDC_ASKS_FOR(DoMatmulMDL, doMultiDataLoad)
ASCENDC_ASKS_FOR(DoMatmulSpecialMDL, doSpecialMDL)
ASCENDC_ASKS_FOR(DoMatmulBasicBlock, doBasicBlock)
ASCENDC_ASKS_FOR(DoMatmulIBShareNorm, doIBShareNorm)
#undef ASCENDC_ASKS_FOR

/// clearWorkspace: does nothing, since the cube core clears the workspace by itself
inline void clearWorkspace(uint8_t*) {}

}  // namespace AscendC
