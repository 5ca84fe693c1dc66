// Room for variables in local memory, such as `__ubuf__ float x[256];`. languages/c_api/arrays.py writes the calls.
//
// A declaration gets its room when a core first reaches it, and keeps it to the end of the kernel.
#pragma once

namespace davsim::c_api {

struct Memory {
    uint32_t alignment, end;
    uint32_t next = 0;
    bool has_dynamic = false;  // That array starts at `next`, so later ones go to the end.
};
// In the order of the address spaces, from UB's.
constexpr int FIRST_SPACE = 2;
inline Memory memories[] = {{32, DAVSIM_UB_BYTES},   {32, DAVSIM_L1_BYTES},    {512, DAVSIM_L0A_BYTES},
                            {512, DAVSIM_L0B_BYTES}, {1024, DAVSIM_L0C_BYTES}};

// `Declaration` is a type of each declaration's own.
template <int space, class Array, class Declaration> DAVSIM_INLINE uint64_t array(uint32_t alignment, Declaration) {
    static int64_t address = -1;
    if (address >= 0) return address;
    Memory& memory = memories[space - FIRST_SPACE];
    const int64_t unit = alignment > memory.alignment ? alignment : memory.alignment, bytes = sizeof(Array);
    address = (memory.has_dynamic ? memory.end - bytes : memory.next + unit - 1) / unit * unit;
    if (address < memory.next || address + bytes > memory.end)
        davsim_request("refuse", (int64_t) "does not fit in its memory, beside those that were declared before it");
    if (memory.has_dynamic) memory.end = address;
    else memory.next = address + bytes;
    return address;
}

// All that are declared `extern` start at the same address.
template <int space, class Array, class Declaration> DAVSIM_INLINE uint64_t dynamic_array(uint32_t, Declaration) {
    static_assert(space == FIRST_SPACE, "only UB has a part whose size is given at the launch");
    note("the size of a dynamic array in UB is not checked: davsim ignores that argument of the launch");
    Memory& memory = memories[0];
    memory.has_dynamic = true;
    return (memory.next + memory.alignment - 1) / memory.alignment * memory.alignment;
}

}  // namespace davsim::c_api

#undef __ubuf__
#undef __cbuf__
#undef __ca__
#undef __cb__
#undef __cc__
#define __ubuf__ __davsim_local_2__ DAVSIM_SPACE(2)
#define __cbuf__ __davsim_local_3__ DAVSIM_SPACE(3)
#define __ca__ __davsim_local_4__ DAVSIM_SPACE(4)
#define __cb__ __davsim_local_5__ DAVSIM_SPACE(5)
#define __cc__ __davsim_local_6__ DAVSIM_SPACE(6)
