// What host programs and libraries share. calls.py appends a file that defines davsim_call, and the bodies of the calls
// that the headers declare.
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdint.h>

#include "acl/acl.h"
#include "acl/acl_rt_compile.h"
#include "aclnn/aclnn_base.h"
#include "runtime/rt.h"

// Hands a call to Python, with `site`, and clears that.
int64_t davsim_call(const char* name, int64_t count, const int64_t* words);

static __thread const char* site = "";
static __thread struct { const char* site; int64_t blocks, stream; } configured;

int davsim_configure(int64_t blocks, int64_t l2, void* stream) {
  configured.site = site, configured.blocks = blocks, configured.stream = (int64_t)stream;
  return 0;
}

// stubs.py plants the calls of these three.

void davsim_at(const char* file_and_line) { site = file_and_line; }

int davsim_kernel(int64_t unit, int64_t kernel, int64_t count, ...) {
  int64_t words[4 + count];
  words[0] = unit, words[1] = kernel, words[2] = configured.blocks, words[3] = configured.stream;
  va_list addresses;
  va_start(addresses, count);
  for (int64_t i = 0; i < count; ++i) words[4 + i] = (int64_t)va_arg(addresses, void*);
  va_end(addresses);
  const char* name = configured.site ? "launch" : "plain_call";
  site = configured.site ? configured.site : "";
  configured.site = NULL;
  return davsim_call(name, 4 + count, words);
}

int davsim_kernel_with_values(int64_t unit, int64_t kernel, uint32_t blocks, void* stream, void* values, int64_t count) {
  return davsim_call("launch_with_values", 6, (int64_t[]){unit, kernel, blocks, (int64_t)stream, (int64_t)values, count});
}

// The toolkit's log, which projects declare by themselves. Ours is standard error, and needs no flushing.
__attribute__((weak)) void DlogFlush(void) {}

float aclFloat16ToFloat(aclFloat16 value) { return (union { aclFloat16 bits; _Float16 half; }){value}.half; }
aclFloat16 aclFloatToFloat16(float value) { return (union { _Float16 half; aclFloat16 bits; }){value}.bits; }
