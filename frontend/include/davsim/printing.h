// printf, assert and trap in device code. sim/cores/printing.py does the work.
#pragma once
#include "davsim/values.h"

extern "C" int printf(const char* __restrict format, ...);

#ifndef DAVSIM_HOST
namespace davsim {
template <class... Arguments> int report(const char* service, const char* format, const Arguments&... arguments) {
  const Value values[] = {value_of(arguments)..., {}};
  return davsim_request(service, (int64_t)format, (int64_t)values, sizeof...(arguments));
}
}  // namespace davsim

// Both are better matches than the C library's, which device code therefore never reaches.
inline int printf(const char* format) __attribute__((enable_if(true, ""))) {
  return davsim::report("printf", format);
}
template <class First, class... Rest> int printf(const char* format, const First& first, const Rest&... rest) {
  return davsim::report("printf", format, first, rest...);
}
#endif

namespace cce {
using ::printf;
}

DAVSIM_INLINE void trap() { __builtin_trap(); }

#include <assert.h>
#define ascendc_assert(...) assert(__VA_ARGS__)
