// The chosen chip's figures. A host process gets them in DAVSIM_PLATFORM; see hosts/op_host/platform.py.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return vectorCores; }
    uint32_t GetCoreNumByType(const std::string& type) const { return type == "VectorCore" ? vectorCores : cubeCores; }
    void GetLocalMemSize(LocalMemType type, uint64_t& size) const { size = bytes[static_cast<int>(type)]; }
    bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const {
        return GetPlatformRes(section, key, value);
    }
    bool GetPlatformRes(const std::string&, const std::string& key, std::string& value) const {
        const bool isA3 = name.compare(0, 10, "Ascend910_") == 0;
        const auto size = [this](LocalMemType type) { return std::to_string(bytes[static_cast<int>(type)]); };
        const std::string known[][2] = {
            {"SoC_version", name},
            {"Short_SoC_version", !separateCores ? "Ascend910" : isA3 ? "Ascend910_93" : "Ascend910B"},
            {"NpuArch", separateCores ? "2201" : "1001"},
            {"AIC_version", separateCores ? "AIC-C-220" : "AIC-C-100"},
            {"cube_vector_combine", separateCores ? "split" : "fuse"},
            {"ai_core_cnt", std::to_string(cubeCores)},
            {"cube_core_cnt", std::to_string(cubeCores)},
            {"vector_core_cnt", std::to_string(vectorCores)},
            {"core_type_list", separateCores ? "CubeCore,VectorCore" : "AiCore"},
            {"cube_freq", std::to_string(clockMhz)},
            {"ub_size", size(LocalMemType::UB)},
            {"l1_size", size(LocalMemType::L1)},
            {"l2_size", size(LocalMemType::L2)},
            {"l0_a_size", size(LocalMemType::L0_A)},
            {"l0_b_size", size(LocalMemType::L0_B)},
            {"l0_c_size", size(LocalMemType::L0_C)},
            {"bt_size", size(LocalMemType::BT)},
            {"ubblock_size", "32"},
            {"Intrinsic_fix_pipe_l0c2out", separateCores ? "f32,s32,f16" : ""},
            {"Intrinsic_data_move_l12bt", separateCores ? "f16,f32,s32" : ""},
            {"Intrinsic_data_move_out2l1_nd2nz", separateCores ? "u8,s8,f16,u16,s16,f32,u32,s32" : ""},
        };
        for (const auto& entry : known) {
            if (entry[0] == key && !entry[1].empty()) return value = entry[1], true;
        }
        return false;
    }

    std::string name;
    uint32_t separateCores = 0, cubeCores = 0, vectorCores = 0, clockMhz = 0;
    uint64_t bytes[static_cast<int>(LocalMemType::RESERVED) + 1] = {};
};

inline PlatFormInfos& DavsimPlatform() {
    static PlatFormInfos platform = [] {
        char* text = std::getenv("DAVSIM_PLATFORM");
        if (text == nullptr) {
            std::fputs("the chip's figures are only known to a program that davsim starts\n", stderr);
            std::abort();
        }
        PlatFormInfos read;
        for (uint32_t* count : {&read.separateCores, &read.cubeCores, &read.vectorCores, &read.clockMhz}) {
            *count = std::strtoul(text, &text, 10);
        }
        for (int i = 0; i < static_cast<int>(LocalMemType::RESERVED); i++) {
            read.bytes[i] = std::strtoull(text, &text, 10);
        }
        read.name = text + 1;
        return read;
    }();
    return platform;
}

struct PlatformInfo {
    struct { std::string short_soc_version; } str_info;
    struct { uint32_t ai_core_cnt, vector_core_cnt; uint64_t l2_size; } soc_info;
    struct { uint64_t ub_size, l1_size; } ai_core_spec;
};
struct OptionalInfo {
    std::string soc_version;
};

struct OptionalInfos {
    bool Init() { return true; }
    std::string GetSocVersion() const { return DavsimPlatform().name; }
};

// Whatever chip a program names, it gets the one that it runs on.
struct PlatformInfoManager {
    static PlatformInfoManager GeInstance() { return {}; }
    uint32_t InitializePlatformInfo() const { return 0; }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos& infos, OptionalInfos&) const {
        return infos = DavsimPlatform(), 0;
    }
    uint32_t GetPlatformInfos(const std::string&, PlatFormInfos& infos, OptionalInfos& optional) const {
        return GetPlatformInfoWithOutSocVersion(infos, optional);
    }
    uint32_t GetPlatformInfo(const std::string&, PlatformInfo& info, OptionalInfo& optional) const {
        return GetPlatformInfoWithOutSocVersion(info, optional);
    }
    static PlatformInfoManager Instance() { return {}; }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional) const {
        const PlatFormInfos& chip = DavsimPlatform();
        const auto size = [&](LocalMemType type) { return chip.bytes[static_cast<int>(type)]; };
        chip.GetPlatformRes("version", "Short_SoC_version", info.str_info.short_soc_version);
        info.soc_info = {chip.cubeCores, chip.vectorCores, size(LocalMemType::L2)};
        info.ai_core_spec = {size(LocalMemType::UB), size(LocalMemType::L1)};
        optional.soc_version = chip.name;
        return 0;
    }
};

}  // namespace fe
