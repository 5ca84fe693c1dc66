// Core state
#pragma once

namespace AscendC {

/// GetBlockIdx, GetBlockNum, GetSubBlockIdx, GetSubBlockNum, GetTaskRatio, GetTaskRation: launch geometry
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return g_coreType == AIV ? get_subblockid() : 0; }
inline int64_t GetSubBlockNum() { return g_coreType == AIV ? get_subblockdim() : 1; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
inline int64_t GetBlockIdx() { return get_block_idx() * GetSubBlockNum() + GetSubBlockIdx(); }

/// GetDataBlockSizeInBytes, GetUBSizeInBytes, GetArchVersion, GetSystemCycle, GetProgramCounter: the chip; the
/// last two are not modelled, and a run that calls them says so
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
inline void GetArchVersion(uint32_t& version) { version = 0x220; }
inline int64_t GetSystemCycle() { return get_sys_cnt(); }
inline int64_t GetProgramCounter() {
    DavsimLowering::Note("GetProgramCounter gives 0: code has no address here, and only prefetching and logs can use one");
    return 0;
}

namespace DavsimLowering {

inline uint8_t* systemWorkspace;
inline uint8_t* zeroedWorkspace;  // The system's, if the launch has cleared it and no Matmul has used it since.
inline uint16_t storeAtomicType, storeAtomicOp;
// A kernel's entry point sets it, in frontend/ir/prepare.py.
extern "C" { inline uint8_t* davsim_workspace; }

constexpr int CTRL_HF32 = 46, CTRL_HF32_ROUNDING = 47, CTRL_FLOAT_UNSATURATED = 48, CTRL_N_FIRST = 51;
constexpr int CTRL_CAST_UNSATURATED = 59;

inline void WriteCtrl(int first, int last, uint64_t value) {
    const uint64_t field = LowBits(last - first + 1) << first;
    set_ctrl((get_ctrl() & ~field) | (value << first & field));
}
inline void WriteCtrl(int bit, bool value) { WriteCtrl(bit, bit, value); }

}  // namespace DavsimLowering

/// GetSysWorkSpacePtr, SetSysWorkspace, SetSysWorkspaceForce, GetUserWorkspace: the user's part starts 16 MiB in
inline uint8_t* GetSysWorkSpacePtr() {
    return DavsimLowering::systemWorkspace != nullptr ? DavsimLowering::systemWorkspace : DavsimLowering::davsim_workspace;
}
inline void SetSysWorkspaceForce(uint8_t* workspace) { DavsimLowering::systemWorkspace = workspace; }
inline void SetSysWorkspace(uint8_t* workspace) {
    if (DavsimLowering::systemWorkspace == nullptr) SetSysWorkspaceForce(workspace);
}
inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
    return (GetSysWorkSpacePtr() != nullptr ? GetSysWorkSpacePtr() : workspace) + RESERVED_WORKSPACE;
}

/// SetAtomicAdd, SetAtomicMax, SetAtomicMin, SetAtomicType, SetAtomicNone, DisableDmaAtomic: atomic copies to GM
template <typename T>
inline void SetAtomicType() {
    if constexpr (__is_same(T, float)) set_atomic_f32();
    else if constexpr (__is_same(T, half)) set_atomic_f16();
    else if constexpr (__is_same(T, bfloat16_t)) set_atomic_bf16();
    else if constexpr (__is_same(T, int32_t)) set_atomic_s32();
    else if constexpr (__is_same(T, int16_t)) set_atomic_s16();
    else if constexpr (__is_same(T, int8_t)) set_atomic_s8();
    else
        DavsimLowering::Refuse(
            "does not take this type on A2 and A3, only int8_t, int16_t, int32_t, half, bfloat16_t, float");
}
template <typename T> inline void SetAtomicAdd() { SetAtomicType<T>(); set_atomic_add(); }
template <typename T> inline void SetAtomicMax() { SetAtomicType<T>(); set_atomic_max(); }
template <typename T> inline void SetAtomicMin() { SetAtomicType<T>(); set_atomic_min(); }
inline void DisableDmaAtomic() { set_atomic_none(); }
inline void SetAtomicNone() { set_atomic_none(); }

/// SetStoreAtomicConfig, GetStoreAtomicConfig, AtomicDtype, AtomicOp: atomic scalar stores
enum class AtomicDtype { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum class AtomicOp { ATOMIC_SUM };
template <AtomicDtype type, AtomicOp op>
inline void SetStoreAtomicConfig() {
    using namespace DavsimLowering;
    set_st_atomic_cfg(storeAtomicType = static_cast<uint16_t>(type), storeAtomicOp = static_cast<uint16_t>(op));
}
inline void GetStoreAtomicConfig(uint16_t& type, uint16_t& op) {
    type = DavsimLowering::storeAtomicType;
    op = DavsimLowering::storeAtomicOp;
}

/// SetCtrlSpr, GetCtrlSpr, SetSaturationFlag, GetSaturationFlag, SaturationMode: the control register
template <int8_t first, int8_t last>
inline void SetCtrlSpr(int64_t value) {
    static_assert(first == DavsimLowering::CTRL_FLOAT_UNSATURATED && last == first, "A2 and A3 allow only bit 48");
    DavsimLowering::WriteCtrl(first, last, value);
}
template <int8_t first, int8_t last>
inline int64_t GetCtrlSpr() {
    static_assert(first == DavsimLowering::CTRL_FLOAT_UNSATURATED && last == first, "A2 and A3 allow only bit 48");
    return get_ctrl() >> first & 1;
}

enum class SaturationMode : uint8_t { FLOAT, CAST = 3 };
namespace DavsimLowering {
template <SaturationMode mode>
constexpr int CTRL_UNSATURATED = mode == SaturationMode::FLOAT ? CTRL_FLOAT_UNSATURATED : CTRL_CAST_UNSATURATED;
}
template <SaturationMode mode>
inline void SetSaturationFlag(bool saturate) { DavsimLowering::WriteCtrl(DavsimLowering::CTRL_UNSATURATED<mode>, !saturate); }
template <SaturationMode mode>
inline bool GetSaturationFlag() { return !(get_ctrl() >> DavsimLowering::CTRL_UNSATURATED<mode> & 1); }

/// InitSocState: atomics off, a full mask in normal mode, no padding
inline void InitSocState() {
    set_atomic_none();
    SetMaskNorm();
    ResetMask();
    if ASCEND_IS_AIC {
        set_l1_3d_size(0);
        set_padding(0);
    }
}

/// AscendCUtils: undocumented helpers that library kernels call
struct AscendCUtils {
    static constexpr int32_t GetBitSize(int32_t bytes) { return 8 * bytes; }
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t elementBytes) { return DEFAULT_C0_SIZE / elementBytes; }
    static int64_t GetRsvdCnt() { return get_rsvd_cnt(); }
    static void SetOverflow(uint64_t unsaturated) {
        DavsimLowering::WriteCtrl(DavsimLowering::CTRL_FLOAT_UNSATURATED, unsaturated);
    }
    static void ResetMask() { AscendC::ResetMask(); }
    template <typename T> static void SetMaskCount() { AscendC::SetMaskCount(); }
    template <typename T> static void SetMaskNorm() { AscendC::SetMaskNorm(); }
    template <typename T, bool isSetMask = true>
    static void SetMask(int32_t length) {
        DavsimLowering::Apply<T, isSetMask>(length);
    }
    template <typename T, bool isSetMask = true>
    static void SetMask(uint64_t high, uint64_t low) {
        if constexpr (isSetMask) DavsimLowering::WriteMask(high, low);
    }
};

/// DataCacheCleanAndInvalid, CacheLine, DcciDst, ReadGmByPassDCache, WriteGmByPassDCache, DataSyncBarrier, MemDsbT:
/// the scalar unit's data cache
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT { ALL, DDR, UB, SEQ };

template <typename T, CacheLine lines, DcciDst target = DcciDst::CACHELINE_OUT>
inline void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
    dcci(static_cast<void*>(tensor.address_), static_cast<int64_t>(lines), static_cast<int64_t>(target));
}
template <typename T, CacheLine lines, DcciDst target>
inline void DataCacheCleanAndInvalid(const LocalTensor<T>& tensor) {
    dcci(reinterpret_cast<void*>(tensor.GetPhyAddr()), static_cast<int64_t>(lines), static_cast<int64_t>(target));
}
template <typename T>
DAVSIM_INLINE T ReadGmByPassDCache(T* address) {
    static_assert(std::is_integral_v<T>, "ReadGmByPassDCache takes only integers");
    return ld_dev(reinterpret_cast<DavsimLowering::Word<T>*>(address), 0);
}
template <typename T>
inline void WriteGmByPassDCache(T* address, T value) {
    static_assert(std::is_integral_v<T>, "WriteGmByPassDCache takes only integers");
    st_dev(static_cast<DavsimLowering::Word<T>>(value), reinterpret_cast<DavsimLowering::Word<T>*>(address), 0);
}
template <MemDsbT memory> inline void DataSyncBarrier() { dsb(static_cast<mem_dsb_t>(memory)); }

namespace DavsimLowering {

inline void IgnorePrefetch() { Note("prefetches are ignored: they change no value and order nothing"); }
inline void IgnoreProfiling() { Note("MetricsProfStart and MetricsProfStop are ignored: the whole kernel is timed"); }

// Without `force` the vendor's calls are empty too.
template <bool force>
inline void IgnoreEarlyStart() {
    if (force) Note("SetNextTaskStart and WaitPreTaskEnd are ignored: each launch ends before the next one starts");
}

}  // namespace DavsimLowering

/// DataCachePreload, ICachePreLoad, GetICachePreloadStatus, SetNextTaskStart, WaitPreTaskEnd, MetricsProfStart,
/// MetricsProfStop: hints for prefetching, profilers and fused launches; a run says that it ignored them
template <typename T> inline void DataCachePreload(const GlobalTensor<uint64_t>&, T) { DavsimLowering::IgnorePrefetch(); }
inline void ICachePreLoad(int64_t) { DavsimLowering::IgnorePrefetch(); }
inline int64_t GetICachePreloadStatus() { return DavsimLowering::IgnorePrefetch(), 0; }
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool force = false>
inline void SetNextTaskStart() { DavsimLowering::IgnoreEarlyStart<force>(); }
template <bool force = false> inline void WaitPreTaskEnd() { DavsimLowering::IgnoreEarlyStart<force>(); }
inline void MetricsProfStart() { DavsimLowering::IgnoreProfiling(); }
inline void MetricsProfStop() { DavsimLowering::IgnoreProfiling(); }

/// SetSyncBaseAddr: where cross-core flags are kept
inline void SetSyncBaseAddr(uint64_t address) { set_ffts_base_addr(address); }

}  // namespace AscendC

using AscendC::GetSysWorkSpacePtr;
