// Core counts and memory sizes of the chip that davsim was told to model.
#pragma once
#include "../../platform/platform_info.h"

enum class NpuArch : uint32_t {
    DAV_1001 = 1001, DAV_2002 = 2002, DAV_2102 = 2102, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003 = 3003,
    DAV_3102 = 3102, DAV_3113 = 3113, DAV_3510 = 3510, DAV_5102 = 5102, DAV_RESV = 0xFFFF,
};

#if !defined(ASCENDC_ASSERT) && !defined(__CCE__)
#define ASCENDC_ASSERT(condition, log) \
    do {                               \
        if (!(condition)) {            \
            log;                       \
            std::abort();              \
        }                              \
    } while (0)
#endif

namespace platform_ascendc {

using CoreMemType = fe::LocalMemType;
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, AS31XM1, ASCEND031, ASCEND035, ASCEND310,
    ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A, HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62, SD3403,
    KIRINX90, KIRIN9030, MC32DM11A, ASCEND350, ASCEND910_95 = ASCEND950, MC62CM12A = MC62, RESERVED_VERSION = 99999,
};
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* = nullptr) {}
    uint32_t GetCoreNum() const { return Chip().vectorCores; }
    uint32_t GetCoreNumAic() const { return Chip().cubeCores; }
    uint32_t GetCoreNumAiv() const { return Chip().vectorCores; }
    uint32_t GetCoreNumVector() const { return 0; }  // Those beside the AI cores, which only the 310P has.
    // A3 answers as A2 does.
    SocVersion GetSocVersion() const { return Chip().separateCores ? SocVersion::ASCEND910B : SocVersion::ASCEND910; }
    NpuArch GetCurNpuArch() const { return Chip().separateCores ? NpuArch::DAV_2201 : NpuArch::DAV_1001; }
    void GetCoreMemSize(const CoreMemType& type, uint64_t& size) const {
        Chip().GetLocalMemSize(type, size);
        // A2 and A3 keep these for messages between cores. Some tiling functions add them back.
        if (Chip().separateCores && (type == CoreMemType::UB || type == CoreMemType::L1)) size -= 256;
        if (type == CoreMemType::UB) size -= reservedBytes_;
    }
    // In bytes a cycle for one core. These are rough, and not the figures that davsim times a kernel with.
    void GetCoreMemBw(const CoreMemType& type, uint64_t& rate) const {
        rate = type == CoreMemType::L2 ? 110 : type == CoreMemType::HBM ? 32 : 0;
    }
    void ReserveLocalMemory(ReservedSize size) { reservedBytes_ = 8192 << static_cast<int>(size); }
    uint32_t GetLibApiWorkSpaceSize() const { return Chip().separateCores ? 16 << 20 : 2 << 20; }
    uint32_t GetVecRegLen() const { return 0; }  // Vector registers came after A3.
    uint32_t GetResCubeGroupWorkSpaceSize() const { return 1 << 20; }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1 << 20; }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
        if (cubeCores == 0 || vectorCores < cubeCores) return slices;
        const uint32_t ratio = vectorCores / cubeCores;
        const uint32_t blocks = (slices + ratio - 1) / ratio;
        // A mixed launch cannot have more blocks than cube cores.
        return ratio == 2 && blocks > cubeCores ? 0 : blocks;
    }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
        return CalcTschNumBlocks(slices, cubeCores, vectorCores);
    }

private:
    static const fe::PlatFormInfos& Chip() { return fe::DavsimPlatform(); }
    uint32_t reservedBytes_ = 0;
};

// Whatever chip a program names, it gets the one that it runs on.
struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC platform;
        return &platform;
    }
};

}  // namespace platform_ascendc
