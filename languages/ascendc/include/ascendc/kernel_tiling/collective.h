// Tiling structures of collective communication
//
// ASCENDC_FIELDS_<Name>(F, A) lists numbers as F(type, name) and arrays as A(type, count, name).
#pragma once

#include <stdint.h>

/// Mc2InitTiling, Mc2CcTiling, Mc2ServerCfg, Mc2HcommCfg: a tiling may hold them, but nothing communicates
#define ASCENDC_FIELDS_Mc2InitTiling(F, A) A(uint8_t, 64, reserved)
#define ASCENDC_FIELDS_Mc2CcTiling(F, A) A(uint8_t, 512, reserved)
#define ASCENDC_FIELDS_Mc2ServerCfg(F, A)                                                       \
    F(uint32_t, version) F(uint8_t, debugMode) F(uint8_t, sendArgIndex) F(uint8_t, recvArgIndex) \
    F(uint8_t, commOutArgIndex) A(uint8_t, 8, reserved)
#define ASCENDC_FIELDS_Mc2HcommCfg(F, A)                                                                      \
    F(uint8_t, skipLocalRankCopy) F(uint8_t, skipBufferWindowCopy) F(uint8_t, stepSize) A(char, 13, reserved) \
    A(char, 128, groupName) A(char, 128, algConfig) F(uint32_t, opType) F(uint32_t, reduceType)
#define ASCENDC_COLLECTIVE_TILINGS(S) S(Mc2InitTiling) S(Mc2CcTiling) S(Mc2ServerCfg) S(Mc2HcommCfg)

#define ASCENDC_NUMBER_FIELD(Type, name) Type name = 0;
#define ASCENDC_ARRAY_FIELD(Type, count, name) Type name[count] = {};
#define ASCENDC_COLLECTIVE_STRUCT(Name) struct Name { ASCENDC_FIELDS_##Name(ASCENDC_NUMBER_FIELD, ASCENDC_ARRAY_FIELD) };
ASCENDC_COLLECTIVE_TILINGS(ASCENDC_COLLECTIVE_STRUCT)
#undef ASCENDC_COLLECTIVE_STRUCT
#undef ASCENDC_ARRAY_FIELD
#undef ASCENDC_NUMBER_FIELD
