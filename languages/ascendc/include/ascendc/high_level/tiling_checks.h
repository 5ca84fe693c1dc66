// Holds a tiling to what the vendor's calls take for granted. None of it is public.
#pragma once

#include "../kernel_tiling/kernel_tiling.h"
#include "contract.h"
#include "tiling_plans.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

template <typename Field>
inline bool Agrees(const Work& work, const char* name, Field given, Field wanted) {
    if constexpr (__is_same(Field, float)) {
        constexpr float ROUNDING = 1e-5f;
        if (given == wanted || __builtin_fabsf(given - wanted) <= ROUNDING * wanted) return true;
        work.Tell(Breach::WRONG_FACTOR, BitsOf(given), BitsOf(wanted), name);
    } else {
        if (given == wanted) return true;
        work.Tell(Breach::WRONG_FIELD, given, wanted, name);
    }
    return false;
}

// Reports the first field that differs.
#define ASCENDC_SAME_FIELD(Type, name) &&Agrees(work, #name, given.name, wanted.name)
#define ASCENDC_SAME_TILING(Name, Type)                                                            \
    inline bool Matches(const Work& work, const tiling::Name& given, const tiling::Name& wanted) { \
        return true ASCENDC_FIELDS_##Name(ASCENDC_SAME_FIELD, Type);                               \
    }
ASCENDC_VECTOR_TILINGS(ASCENDC_SAME_TILING)
#undef ASCENDC_SAME_TILING
#undef ASCENDC_SAME_FIELD

// For the fields that the others follow from.
inline int64_t Filled(const Work& work, const char* name, int64_t value) {
    if (value == 0) work.Tell(Breach::EMPTY_FIELD, 0, 0, name);
    return value;
}
#define ASCENDC_FILLED(work, tiling, name) ::AscendC::DavsimLowering::DavsimHighLevel::Filled(work, #name, (tiling).name)

// So many floats of scratch, at a position that a tiling gives.
struct Area {
    const char* name;
    int64_t position, floats;
};
#define ASCENDC_AREA(tiling, name, floats) ::AscendC::DavsimLowering::DavsimHighLevel::Area{#name, (tiling).name, floats}

// The bytes of scratch that the areas span. Each needs its own.
inline int64_t Spanned(const Work& work, std::initializer_list<Area> areas) {
    int64_t end = 0;
    for (const Area* area = areas.begin(); area != areas.end(); area++) {
        for (const Area* earlier = areas.begin(); earlier != area; earlier++) {
            if (!Extent{area->position, area->floats}.Overlaps({earlier->position, earlier->floats})) continue;
            work.Tell(Breach::WRONG_FIELD, area->position, end, area->name);
            return end * FLOAT_BYTES;
        }
        if (area->floats > 0) end = Larger(end, area->position + area->floats);
    }
    return end * FLOAT_BYTES;
}

}  // namespace AscendC::DavsimLowering::DavsimHighLevel
