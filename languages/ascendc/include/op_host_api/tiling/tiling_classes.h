// The high-level API's tiling structures as classes with accessors, in `optiling`.
#pragma once

#include "../../ascendc/kernel_tiling/structs.h"
#include "../../op_host/register/tilingdata_base.h"

namespace optiling {

// A function that fills in the plain struct serves the class through `DavsimAssign` and `DavsimPlain`.
#define DAVSIM_FROM_PLAIN(Type, name) set_##name(plain.name);
#define DAVSIM_TO_PLAIN(Type, name) plain.name = get_##name();
#define DAVSIM_TILING_CLASS(Name, Type)                                                                      \
    BEGIN_TILING_DATA_DEF(Name)                                                                              \
    ASCENDC_FIELDS_##Name(TILING_DATA_FIELD_DEF, Type)                                                       \
    void DavsimAssign(const AscendC::tiling::Name& plain) { ASCENDC_FIELDS_##Name(DAVSIM_FROM_PLAIN, Type) } \
    AscendC::tiling::Name DavsimPlain() const {                                                              \
        AscendC::tiling::Name plain;                                                                         \
        ASCENDC_FIELDS_##Name(DAVSIM_TO_PLAIN, Type)                                                         \
        return plain;                                                                                        \
    }                                                                                                        \
    END_TILING_DATA_DEF
ASCENDC_TILINGS(DAVSIM_TILING_CLASS)
#undef DAVSIM_TILING_CLASS
#undef DAVSIM_TO_PLAIN
#undef DAVSIM_FROM_PLAIN

}  // namespace optiling
