// Debugging
#pragma once

/// ASSERT, ASSERT_MSG, ASCENDC_ASSERT, KERNEL_LOG: compiled out, as on the chip
#ifndef ASSERT
#define ASSERT(...)
#endif
#define ASCENDC_ASSERT(...)
#define ASSERT_MSG(...)
#define KERNEL_LOG(...)

namespace AscendC {

/// printf, PRINTF, ascendc_assert, assert, Trap: output, and stopping the kernel
using ::printf;
template <typename... Arguments>
inline void PRINTF(const char* format, Arguments... arguments) { printf(format, arguments...); }
inline void Trap() { __builtin_trap(); }

namespace DavsimLowering {

// languages/ascendc/requests.py reads this.
struct Dump {
    int64_t memory, address, elementBits, label, count, rank, shape[K_MAX_DIM];
    int64_t kind;  // numpy's letter, or `b` for bfloat16_t
};

template <typename T>
inline void DumpFrom(Hardware memory, uint64_t address, uint32_t label, uint32_t count, const ShapeInfo& shape = {}) {
    if (memory != Hardware::GM && !OnThisCore(memory)) return;
    Dump dump{static_cast<int64_t>(memory), static_cast<int64_t>(address), 8 * sizeof(T), label, count, shape.shapeDim};
    for (int i = 0; i < K_MAX_DIM; i++) dump.shape[i] = shape.shape[i];
    dump.kind = __is_same(T, bfloat16_t) ? 'b' : Std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    // No barrier: a print that is taken out again must not have hidden a race.
    davsim_request("dump", reinterpret_cast<int64_t>(&dump));
}

}  // namespace DavsimLowering

/// DumpTensor, DumpAccChkPoint, InitDump, PrintTimeStamp: print a tensor as the earlier calls leave it; they order nothing
template <typename T>
inline void DumpTensor(const LocalTensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {}) {
    DavsimLowering::DumpFrom<T>(DavsimLowering::MemoryOf(tensor), tensor.GetPhyAddr(), label, count, shape);
}
template <typename T>
inline void DumpTensor(const GlobalTensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {}) {
    DavsimLowering::DumpFrom<T>(Hardware::GM, reinterpret_cast<uint64_t>(tensor.address_), label, count, shape);
}
template <typename T, template <typename> class Tensor>
inline void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count) {
    DumpTensor(tensor[offset], label, count);
}

// Output needs no buffer here. Time stamps are off unless asked for, as on the chip.
template <typename... Arguments> inline void InitDump(Arguments...) {}
inline void PrintTimeStamp(uint32_t label) {
#ifdef ASCENDC_TIME_STAMP_ON
    printf("descId is %u, rsv is 0, timeStamp is %ld\n", label, GetSystemCycle());
#endif
}

}  // namespace AscendC

/// asc_dump_gm, asc_dump_ubuf, asc_dump_l1buf, asc_dump_cbuf: the same through pointers
#define ASCENDC_DUMP_POINTER(name, MEMORY)                                                                 \
    template <typename T>                                                                                  \
    inline void name(T* data, uint32_t label, uint32_t count) {                                            \
        AscendC::DavsimLowering::DumpFrom<T>(AscendC::Hardware::MEMORY, (uint64_t)data, label, count);           \
    }
ASCENDC_DUMP_POINTER(asc_dump_gm, GM)
ASCENDC_DUMP_POINTER(asc_dump_ubuf, UB)
ASCENDC_DUMP_POINTER(asc_dump_l1buf, L1)
ASCENDC_DUMP_POINTER(asc_dump_cbuf, L0C)
#undef ASCENDC_DUMP_POINTER

/// asc_time_stamp, asc_prof_start, asc_prof_stop, TRACE_START, TRACE_STOP: marks for the vendor's profilers; only the
/// first prints
inline void asc_time_stamp(uint32_t label) { AscendC::PrintTimeStamp(label); }
inline void asc_prof_start() {}
inline void asc_prof_stop() {}
#define TRACE_START(...)
#define TRACE_STOP(...)
