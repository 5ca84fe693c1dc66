// A vector core has no path to L1. Its copies there are noted, and Matmul has the cube core make them before its next
// product (lib/matmul/messages.h). In a kernel without Matmul those from GM do nothing. None of it is public.
#pragma once

namespace AscendC::DavsimLowering {

struct L1Copy {
    uint64_t source;
    uint32_t target;
    uint16_t elementBytes;  // Zero for bursts, whose count, length and gaps are the first four figures.
    uint16_t figures[8];    // Or else those of Nd2NzParams.
};

// The two vector cores number L1 alike, so on the cube core each of their buffers lies beside its twin.
inline uint32_t PlaceInL1(const TBuffAddr& at) {
    return at.bufferAddr + at.ownerAddr * (GetSubBlockNum() - 1) + at.ownerLen * GetSubBlockIdx();
}

struct L1Copies {
    static constexpr uint32_t CAPACITY = 64;

    // Outlined: inside a loop that polls with DataCopy, these counters would make it look like no wait.
    ASCENDC_OUTLINED void Note(const TBuffAddr& target, L1Copy copy) {
        copy.target = PlaceInL1(target);
        if (stagingEnd != 0 && count == CAPACITY) NotModelled("more than 64 copies to TSCM between two products");
        else if (stagingEnd != 0) copies[count++] = copy;
        else DavsimLowering::Note("a vector core's copies to TSCM are ignored without Matmul: only a cube core reaches L1");
    }

    // Data from UB waits in the system workspace. Returns room for it, which MTE3 may fill.
    ASCENDC_OUTLINED uint64_t Room(int64_t bytes) {
        staged += RoundUp(bytes, ONE_BLK_SIZE);
        if (stagingEnd == 0) Refuse("copies from UB to L1, which on A2 and A3 needs REGIST_MATMUL_OBJ first");
        if (staged > stagingBytes) NotModelled("more than 312 KiB from UB for one product");
        Order<HardEvent::V_MTE3>();
        return stagingEnd - staged;
    }
    ASCENDC_OUTLINED uint64_t Stage(void* source, int64_t bytes) {
        const uint64_t room = Room(bytes);
        copy_ubuf_to_gm((void*)room, source, 0, 1, Units(bytes, ONE_BLK_SIZE), 0, 0);
        return room;
    }

    uint64_t stagingEnd = 0;  // Zero until a cube core serves this one.
    uint32_t stagingBytes = 0, staged = 0, count = 0;
    L1Copy copies[CAPACITY] = {};
};
inline L1Copies l1Copies;

}  // namespace AscendC::DavsimLowering
