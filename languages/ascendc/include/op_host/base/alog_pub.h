// Host code's log, on standard error, from the level that ASCEND_GLOBAL_LOG_LEVEL gives: warnings if unset.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <type_traits>

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_NULL, DLOG_EVENT = 16 };
enum { DLOG_TYPE_DEBUG };
enum { OP = 63 };

inline int AlogCheckDebugLevel(int, int level) {
    const char* chosen = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
    return (level == DLOG_EVENT ? DLOG_INFO : level) >= (chosen ? std::atoi(chosen) : DLOG_WARN);
}

namespace davsim_log {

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

}  // namespace davsim_log

// The arguments of a message below the level are not evaluated.
#define DAVSIM_LOG(level, ...) \
    (AlogCheckDebugLevel(OP, level) ? ::davsim_log::Write(level, __FILE__, __LINE__, __VA_ARGS__) : void())

template <class... Args>
void AlogRecord(int, int, int level, const char* format, const Args&... args) {
    davsim_log::Write(level, nullptr, 0, format, args...);
}

#define REPORT_INNER_ERR_MSG(code, ...) DAVSIM_LOG(DLOG_ERROR, __VA_ARGS__)
#define REPORT_INNER_ERROR REPORT_INNER_ERR_MSG
#define REPORT_CALL_ERROR REPORT_INNER_ERR_MSG
