// The logging and checking macros of the vendor's operator libraries. The first argument of each names the operator.
#pragma once
#include <sys/syscall.h>
#include <unistd.h>

#include <sstream>

#include "../base/alog_pub.h"
#include "../exe_graph/runtime/tiling_context.h"
#include "../graph/utils/type_utils.h"

#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif

constexpr int32_t OP_MODULE_ID = 63;
#ifndef OP_SUBMOD_NAME
#define OP_SUBMOD_NAME "OPS_BASE"
#endif

// Some calls leave out the name, and have only a message.
#define DAVSIM_MESSAGE(name, ...) DAVSIM_MESSAGE_##__VA_OPT__(NAMED)(name, __VA_ARGS__)
#define DAVSIM_MESSAGE_(message, ...) "%s", message
#define DAVSIM_MESSAGE_NAMED(name, ...) __VA_ARGS__

#define OP_LOGD(name, ...) DAVSIM_LOG(DLOG_DEBUG, DAVSIM_MESSAGE(name, __VA_ARGS__))
#define OP_LOGI(name, ...) DAVSIM_LOG(DLOG_INFO, DAVSIM_MESSAGE(name, __VA_ARGS__))
#define OP_LOGW(name, ...) DAVSIM_LOG(DLOG_WARN, DAVSIM_MESSAGE(name, __VA_ARGS__))
#define OP_LOGE(name, ...) DAVSIM_LOG(DLOG_ERROR, DAVSIM_MESSAGE(name, __VA_ARGS__))
#define D_OP_LOGD(name, ...) DAVSIM_LOG(DLOG_DEBUG, DAVSIM_MESSAGE(name, __VA_ARGS__))
#define D_OP_LOGI(name, ...) DAVSIM_LOG(DLOG_INFO, DAVSIM_MESSAGE(name, __VA_ARGS__))
#define D_OP_LOGW(name, ...) DAVSIM_LOG(DLOG_WARN, DAVSIM_MESSAGE(name, __VA_ARGS__))
#define D_OP_LOGE(name, ...) DAVSIM_LOG(DLOG_ERROR, DAVSIM_MESSAGE(name, __VA_ARGS__))
#define OpLogSub(module, level, name, ...) DAVSIM_LOG(level, __VA_ARGS__)
#define OpLogErrSub OpLogSub
#define OP_EVENT OP_LOGI
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE
#define OP_LOGD_FULL OP_LOGD
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define OPS_REPORT_CUBE_INNER_ERR OP_LOGE

#define OP_CHECK_IF(condition, log, leave) \
    do {                                   \
        if (condition) {                   \
            log;                           \
            leave;                         \
        }                                  \
    } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, DAVSIM_LOG(DLOG_ERROR, "%s is null", #pointer), return ge::GRAPH_FAILED)

namespace davsim_log {

template <class Subject, class Actual, class Detail>
std::string Invalid(const char* what, const Subject& subject, const Actual& actual, const char* link,
                    const Detail& detail) {
    std::ostringstream text;
    text << "invalid " << what << " of " << subject << ": " << actual << link << detail;
    return text.str();
}

}  // namespace davsim_log

#define DAVSIM_INVALID(what, link, name, subject, actual, detail) \
    DAVSIM_LOG(DLOG_ERROR, "%s", ::davsim_log::Invalid(what, subject, actual, link, detail))
#define DAVSIM_EXPECTED(what, ...) DAVSIM_INVALID(what, "; expected ", __VA_ARGS__)
#define DAVSIM_BECAUSE(what, ...) DAVSIM_INVALID(what, "; ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) DAVSIM_EXPECTED("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) DAVSIM_BECAUSE("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) DAVSIM_BECAUSE("types", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) DAVSIM_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) DAVSIM_BECAUSE("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) DAVSIM_BECAUSE("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) DAVSIM_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) DAVSIM_BECAUSE("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) DAVSIM_BECAUSE("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) DAVSIM_EXPECTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) DAVSIM_BECAUSE("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) DAVSIM_BECAUSE("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) DAVSIM_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) DAVSIM_BECAUSE("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) DAVSIM_BECAUSE("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) DAVSIM_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) DAVSIM_BECAUSE("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) DAVSIM_BECAUSE("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(name, file, ...) DAVSIM_EXPECTED("setting", name, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(name, file, ...) DAVSIM_BECAUSE("setting", name, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) DAVSIM_BECAUSE("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) DAVSIM_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) DAVSIM_EXPECTED("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) DAVSIM_EXPECTED("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM_WITH_REASON(...) DAVSIM_BECAUSE("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) DAVSIM_BECAUSE("tensor counts", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) DAVSIM_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE OP_LOGE_FOR_INVALID_SHAPESIZE
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_WITH_INVALID_INPUT(name, input) OP_LOGE(name, "invalid input %s", input)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(name, argument, why) OP_LOGE(name, "invalid %s: %s", argument, why)
#define OP_LOGE_FOR_INVALID_GRAPH_NODE(name, why) OP_LOGE(name, "invalid node: %s", why)
#define OP_LOGE_FOR_FILE_PATH(name, file, why) OP_LOGE(name, "%s: %s", file, why)
#define OP_LOGE_FOR_FILE_OPEN OP_LOGE_FOR_FILE_PATH
#define OP_LOGE_FOR_FILE_PARSE OP_LOGE_FOR_FILE_PATH

namespace Ops::Base {

template <class T> constexpr bool IsContextType() {
    return std::is_base_of<gert::ExtendedKernelContext, std::remove_pointer_t<std::decay_t<T>>>::value;
}
inline uint64_t GetTid() { return syscall(SYS_gettid); }
inline const char* GetSafeStr(const char* text) { return text ? text : "nil"; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }
inline std::string GetOpInfo(const std::string& name) { return name; }
inline std::string GetOpInfo(const char* name) { return name ? name : "nil"; }
inline std::string GetOpInfo(const gert::ExtendedKernelContext* context) {
    return context ? context->GetNodeName() : "nil";
}

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
inline std::string ToString(const gert::Shape& shape) {
    std::string text = "[";
    for (size_t axis = 0; axis < shape.GetDimNum(); axis++) text += (axis ? ", " : "") + std::to_string(shape[axis]);
    return text + "]";
}
inline std::string ToString(const std::vector<const gert::Shape*>& shapes) {
    std::string text;
    for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
    return "[" + text + "]";
}

}  // namespace Ops::Base
