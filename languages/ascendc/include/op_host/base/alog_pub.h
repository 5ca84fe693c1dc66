// Host code's log, on standard error, from the level that ASCEND_GLOBAL_LOG_LEVEL gives: warnings if unset.
#pragma once
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <type_traits>

#include "log_types.h"

inline int AlogCheckDebugLevel(int, int level) {
    const char* chosen = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
    return (level == DLOG_EVENT ? DLOG_INFO : level) >= (chosen ? std::atoi(chosen) : DLOG_WARN);
}

namespace davsim_log {

#ifdef DAVSIM_OPERATOR_HOST
constexpr const char* kStopMark = "davsim.crash";
#else
constexpr const char* kStopMark = "the host code";
#endif

inline const char* Plain(const std::string& text) { return text.c_str(); }
template <class T, class = std::enable_if_t<!std::is_same<T, std::string>::value>>
const T& Plain(const T& value) { return value; }

template <class Format, class... Args>
void Write(int level, const char* file, int line, const Format& format, const Args&... args) {
    const char* slash = file ? std::strrchr(file, '/') : nullptr;
    const char* name = level == DLOG_ERROR ? "ERROR" : level == DLOG_WARN ? "WARN" : level ? "INFO" : "DEBUG";
    std::fprintf(stderr, "[%s] ", name);
    if (file) std::fprintf(stderr, "%s:%d: ", slash ? slash + 1 : file, line);
    std::fprintf(stderr, Plain(format), Plain(args)...);
    const size_t length = std::strlen(Plain(format));
    if (length == 0 || Plain(format)[length - 1] != '\n') std::fputc('\n', stderr);
}

// Ends the program. hosts/op_host/calling.py puts the words after the name of the function that was running.
template <class... Words> [[noreturn]] void Stop(const Words&... words) {
    std::fprintf(stderr, "\n%s %s\n", kStopMark, (std::string() + ... + words).c_str());
    std::abort();
}

}  // namespace davsim_log

// The arguments of a message below the level are not evaluated.
#define DAVSIM_LOG(level, ...) \
    (AlogCheckDebugLevel(0, level) ? ::davsim_log::Write(level, __FILE__, __LINE__, __VA_ARGS__) : void())

template <class... Args>
void AlogRecord(int, int, int level, const char* format, const Args&... args) {
    davsim_log::Write(level, nullptr, 0, format, args...);
}

// Libraries declare these two for themselves, so the types are fixed.
extern "C" inline int32_t CheckLogLevel(int32_t module, int32_t level) { return AlogCheckDebugLevel(module, level); }
extern "C" inline void DlogRecord(int32_t, int32_t level, const char* format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    davsim_log::Write(level, nullptr, 0, "%s", text);
}

#define dlog_debug(module, ...) DAVSIM_LOG(DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) DAVSIM_LOG(DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) DAVSIM_LOG(DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) DAVSIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define dlog_event(module, ...) DAVSIM_LOG(DLOG_EVENT, __VA_ARGS__)
#define DlogSub(module, part, level, ...) DAVSIM_LOG(level, __VA_ARGS__)

#define REPORT_PREDEFINED_ERR_MSG(code, ...) DAVSIM_LOG(DLOG_ERROR, "error %s", code)
#define REPORT_INPUT_ERROR REPORT_PREDEFINED_ERR_MSG
#define REPORT_INNER_ERR_MSG(code, ...) DAVSIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define REPORT_INNER_ERROR REPORT_INNER_ERR_MSG
#define REPORT_CALL_ERROR REPORT_INNER_ERR_MSG
