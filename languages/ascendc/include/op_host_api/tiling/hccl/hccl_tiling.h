// The host's half of collective communication. A tiling may hold its structures; filling them in stops the program.
#pragma once

#include "../../../ascendc/kernel_tiling/collective.h"
#include "../../../op_host/base/alog_pub.h"
#include "../../../op_host/register/tilingdata_base.h"

namespace optiling {
#define DAVSIM_COLLECTIVE_CLASS(Name) \
    BEGIN_TILING_DATA_DEF(Name) ASCENDC_FIELDS_##Name(TILING_DATA_FIELD_DEF, TILING_DATA_FIELD_DEF_ARR) END_TILING_DATA_DEF
ASCENDC_COLLECTIVE_TILINGS(DAVSIM_COLLECTIVE_CLASS)
#undef DAVSIM_COLLECTIVE_CLASS
}  // namespace optiling

namespace AscendC {

class Mc2CcTilingConfig {
    [[noreturn]] static void Refuse() {
        davsim_log::Stop("sets up communication with other devices (Mc2CcTilingConfig), and davsim models one");
    }

public:
    Mc2CcTilingConfig(const std::string&, uint32_t, const std::string&, uint32_t = 0, uint8_t = 0, uint8_t = 0,
                      uint8_t = 0) {
        Refuse();
    }
    uint32_t GetTiling(::Mc2InitTiling&) { Refuse(); }
    uint32_t GetTiling(::Mc2CcTiling&) { Refuse(); }
    uint32_t SetGroupName(const std::string&) { Refuse(); }
    uint32_t SetAlgConfig(const std::string&) { Refuse(); }
    uint32_t SetOpType(uint32_t) { Refuse(); }
    uint32_t SetReduceType(uint32_t, uint8_t = 0, uint8_t = 0) { Refuse(); }
    uint32_t SetStepSize(uint8_t) { Refuse(); }
    uint32_t SetSkipLocalRankCopy(uint8_t) { Refuse(); }
    uint32_t SetSkipBufferWindowCopy(uint8_t) { Refuse(); }
    uint32_t SetDebugMode(uint8_t) { Refuse(); }
    uint32_t SetCommEngine(uint8_t) { Refuse(); }
    uint32_t SetQueueNum(uint16_t) { Refuse(); }
    uint32_t SetCommBlockNum(uint16_t) { Refuse(); }
};

}  // namespace AscendC
