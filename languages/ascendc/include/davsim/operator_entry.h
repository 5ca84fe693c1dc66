// For the entry that hosts/projects/entry.py writes around an operator's kernel.
#pragma once
#if __has_include("kernel_tiling/kernel_tiling.h")
#include "kernel_tiling/kernel_tiling.h"
#endif
#include "tiling_data.h"

namespace davsim_operator {

// A kernel may declare its parameters as pointers to any type.
struct Pointer {
    uint8_t* address;
    template <class T> DAVSIM_INLINE operator T*() const { return (T*)address; }
};

// The kernel is handed the user's part.
DAVSIM_INLINE uint8_t* SplitWorkspace(uint8_t* workspace) {
    AscendC::SetSysWorkspaceForce(workspace);
    AscendC::DavsimLowering::zeroedWorkspace = workspace;
    return AscendC::GetUserWorkspace(workspace);
}

}  // namespace davsim_operator
