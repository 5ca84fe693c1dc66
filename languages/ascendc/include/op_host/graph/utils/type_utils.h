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
    static DataType SerialStringToDataType(const std::string& text) {
#define DAVSIM_ENTRY(name, number, bits) text == "DT_" #name ? DataType(number):
        return DAVSIM_GE_TYPES(DAVSIM_ENTRY) DT_UNDEFINED;
#undef DAVSIM_ENTRY
    }
    static Format SerialStringToFormat(const std::string& text) {
#define DAVSIM_ENTRY(name, number) if (text == #name) return Format(number);
        DAVSIM_GE_FORMATS(DAVSIM_ENTRY)
#undef DAVSIM_ENTRY
        return SerialStringToFormat("RESERVED");
    }
    static DataType AscendStringToDataType(const AscendString& text) { return SerialStringToDataType(text.GetString()); }
    static Format AscendStringToFormat(const AscendString& text) { return SerialStringToFormat(text.GetString()); }
    static Format DataFormatToFormat(const std::string& text) { return SerialStringToFormat(text); }
    static bool GetDataTypeLength(DataType type, uint32_t& length) {
        if (DavsimBits(type) != 0) length = GetSizeByDataType(type);
        return DavsimBits(type) != 0;
    }
};

}  // namespace ge
