// The framework's element types, formats and status codes.
#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "numbers.h"

// A file that holds a kernel too may have these names as macros, which would spoil `ge::DT_FLOAT`. There they become
// constants. The macro that stands for itself keeps a later kernel_operator.h from defining them.
#ifdef DT_FLOAT
#undef DT_FLOAT
#undef DT_FLOAT16
#undef DT_INT8
#undef DT_INT32
#undef DT_UINT8
#undef DT_INT16
#undef DT_UINT16
#undef DT_UINT32
#undef DT_INT64
#undef DT_UINT64
#undef DT_DOUBLE
#undef DT_BOOL
#undef DT_STRING
#undef DT_COMPLEX64
#undef DT_COMPLEX128
#undef DT_BF16
#undef DT_INT4
#undef DT_UINT1
#undef DT_COMPLEX32
#undef DT_HIFLOAT8
#undef DT_FLOAT8_E5M2
#undef DT_FLOAT8_E4M3FN
#undef DT_FLOAT8_E8M0
#undef DT_FLOAT4_E2M1
#undef DT_FLOAT4_E1M2
#undef DT_DUAL_SUB_INT8
#undef DT_DUAL_SUB_UINT8
#undef DT_QINT8
#undef DT_QINT16
#undef DT_QINT32
#undef DT_QUINT8
#undef DT_QUINT16
#undef DT_RESOURCE
#undef DT_STRING_REF
#undef DT_DUAL
#undef DT_VARIANT
#undef DT_INT2
#undef DT_UINT2
#undef DT_FLOAT6_E3M2
#undef DT_FLOAT6_E2M3
#undef DT_MAX
#endif
#define DT_FLOAT DT_FLOAT
#define DT_QINT8 DT_QINT8

#define VAR_UNUSED __attribute__((unused))
#define GE_FUNC_HOST_VISIBILITY
#define GE_FUNC_DEV_VISIBILITY
#define GE_FUNC_VISIBILITY
#define FMK_FUNC_HOST_VISIBILITY
#define FMK_FUNC_DEV_VISIBILITY
#define OPBASE_API

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304, GRAPH_NODE_WITHOUT_CONST_INPUT = 50331648;
constexpr graphStatus GRAPH_NODE_NEED_REPASS = 50331647, GRAPH_INVALID_IR_DEF = 50331646;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331644, GRAPH_MEM_OPERATE_FAILED = 50331539;
constexpr graphStatus GRAPH_NULL_PTR = 50331538, GRAPH_MEMCPY_FAILED = 50331537, GRAPH_MEMSET_FAILED = 50331536;
constexpr graphStatus GRAPH_MATH_CAL_FAILED = 50331429, GRAPH_ADD_OVERFLOW = 50331428, GRAPH_MUL_OVERFLOW = 50331427;
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2, SHAPE_RANGE_LOWER_LIMIT = 0;
#ifndef __CCE__  // A kernel's file can have no global that needs a constructor.
inline const std::vector<int64_t> UNKNOWN_SHAPE{UNKNOWN_DIM}, UNKNOWN_RANK{UNKNOWN_DIM_NUM}, DUMMY_SHAPE{-3};
#endif
// A type narrower than a byte reports its size as this plus its bits.
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define DAVSIM_ENTRY(name, number, bits) DT_##name = number,
enum DataType { DAVSIM_GE_TYPES(DAVSIM_ENTRY) };
#undef DAVSIM_ENTRY
#ifdef FORMAT_ND
enum Format : int {};
#else
#define DAVSIM_ENTRY(name, number) FORMAT_##name = number,
enum Format : int { DAVSIM_GE_FORMATS(DAVSIM_ENTRY) };
#undef DAVSIM_ENTRY
#endif

// 0 for a type with no fixed size.
constexpr int DavsimBits(DataType type) {
#define DAVSIM_ENTRY(name, number, bits) static_cast<int>(type) == number ? bits:
    return DAVSIM_GE_TYPES(DAVSIM_ENTRY) 0;
#undef DAVSIM_ENTRY
}

inline int GetSizeByDataType(DataType type) {
    const int bits = DavsimBits(type);
    return bits == 0 ? -1 : bits % 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

inline int64_t GetSizeInBytes(int64_t count, DataType type) {
    return count < 0 || DavsimBits(type) == 0 ? -1 : (count * DavsimBits(type) + 7) / 8;
}

inline const char* GetFormatName(Format format) {
#define DAVSIM_ENTRY(name, number) (format & 0xff) == number ? #name:
    return DAVSIM_GE_FORMATS(DAVSIM_ENTRY) "RESERVED";
#undef DAVSIM_ENTRY
}
// A format has the primary one in its lowest byte, then two bytes of groups, then 1 + log2(C0).
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xffff; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }
inline int32_t GetC0Format(int32_t format) { return format >> 24 & 0xf; }
inline bool HasC0Format(int32_t format) { return GetC0Format(format) > 0; }
inline int64_t GetC0Value(int32_t format) { return HasC0Format(format) ? 1 << (GetC0Format(format) - 1) : -1; }
inline int32_t GetFormatFromC0(int32_t format, int32_t c0) { return (format & 0xffffff) | (c0 & 0xf) << 24; }
inline int32_t GetFormatFromSub(int32_t primary, int32_t sub) { return (primary & 0xff) | (sub & 0xffff) << 8; }
inline int32_t GetFormatFromSubAndC0(int32_t primary, int32_t sub, int32_t c0) {
    return GetFormatFromC0(GetFormatFromSub(primary, sub), c0);
}

enum Placement { kPlacementHost, kPlacementDevice, kPlacementEnd };
enum UnknowShapeOpType { DEPEND_IN_SHAPE = 1, DEPEND_CONST_VALUE, DEPEND_SHAPE_RANGE, DEPEND_COMPUTE };

class AscendString {
public:
    AscendString(const char* text = "") : text_(text ? text : "") {}
    AscendString(const char* text, size_t length) : text_(text, length) {}
    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    size_t Find(const AscendString& part) const { return text_.find(part.text_); }
    size_t Hash() const { return std::hash<std::string>()(text_); }
    bool operator>(const AscendString& other) const { return text_ > other.text_; }
    bool operator<=(const AscendString& other) const { return text_ <= other.text_; }
    bool operator>=(const AscendString& other) const { return text_ >= other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

}  // namespace ge

template <> struct std::hash<ge::AscendString> {
    size_t operator()(const ge::AscendString& text) const { return text.Hash(); }
};

// Through a directive, since programs declare some of these names for themselves.
#ifdef __CCE__
namespace davsim_types {
#define DAVSIM_ENTRY(name, number, bits) using ge::DT_##name;
DAVSIM_GE_TYPES(DAVSIM_ENTRY)
#undef DAVSIM_ENTRY
}  // namespace davsim_types
using namespace davsim_types;
#endif
