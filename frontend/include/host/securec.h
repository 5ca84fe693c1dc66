// The bounds-checked copies that come with the vendor's toolkit.
#pragma once
#include <errno.h>
#include <string.h>

typedef int errno_t;
#define EOK 0

static inline errno_t memmove_s(void* dest, size_t destMax, const void* src, size_t count) {
  if (!dest || !src) return EINVAL;
  if (!destMax || count > destMax) return ERANGE;
  memmove(dest, src, count);
  return EOK;
}

static inline errno_t memcpy_s(void* dest, size_t destMax, const void* src, size_t count) {
  return memmove_s(dest, destMax, src, count);
}

static inline errno_t memset_s(void* dest, size_t destMax, int value, size_t count) {
  if (!dest) return EINVAL;
  memset(dest, value, count < destMax ? count : destMax);
  return !destMax || count > destMax ? ERANGE : EOK;
}
