// The framework's types and formats under their C names, which host code and kernels share.
#pragma once
#include "numbers.h"

#define DAVSIM_ENTRY(name, number, bits) C_DT_##name = number,
enum C_DataType { DAVSIM_GE_TYPES(DAVSIM_ENTRY) };
#undef DAVSIM_ENTRY
#define DAVSIM_ENTRY(name, number) C_FORMAT_##name = number,
enum C_Format { DAVSIM_GE_FORMATS(DAVSIM_ENTRY) };
#undef DAVSIM_ENTRY
