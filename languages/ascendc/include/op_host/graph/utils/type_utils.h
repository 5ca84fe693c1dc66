// Names and sizes of element types and formats.
#pragma once
#include "../types.h"

namespace ge {

struct TypeUtils {
    static std::string DataTypeToSerialString(DataType type) {
#define DAVSIM_ENTRY(name, number, bits) static_cast<int>(type) == number ? "DT_" #name:
        return DAVSIM_GE_TYPES(DAVSIM_ENTRY) "UNDEFINED";
#undef DAVSIM_ENTRY
    }
    static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
    static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
    static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
    static bool GetDataTypeLength(DataType type, uint32_t& length) {
        if (DavsimBits(type) != 0) length = GetSizeByDataType(type);
        return DavsimBits(type) != 0;
    }
};

}  // namespace ge
