// The C library's header, but for CCE's `assert`, which also takes a format and its arguments.
#include_next <assert.h>

#ifdef __CCE__
#undef assert
#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#elif defined(DAVSIM_HOST)
#define assert(condition, ...) ((condition) ? void() : __assert_fail(#condition, __FILE__, __LINE__, __func__))
#else
#define assert(condition, ...) ((condition) ? void() : davsim::fail(#condition __VA_OPT__(,) __VA_ARGS__))
#ifndef DAVSIM_ASSERT_H
#define DAVSIM_ASSERT_H
namespace davsim {
template <class... Arguments> void fail(const char* condition, const char* format = "", const Arguments&... arguments) {
  report("assertion", format, condition, arguments...);
}
}  // namespace davsim
#endif
#endif
#endif
