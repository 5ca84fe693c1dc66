// The bounds-checked copies that come with the vendor's toolkit.
#pragma once
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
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

static inline errno_t strncpy_s(char* dest, size_t destMax, const char* src, size_t count) {
  if (!dest || !src) return EINVAL;
  size_t length = 0;
  while (length < count && src[length]) length++;
  if (length >= destMax) return ERANGE;
  memmove(dest, src, length);
  dest[length] = 0;
  return EOK;
}

static inline errno_t strcpy_s(char* dest, size_t destMax, const char* src) {
  return strncpy_s(dest, destMax, src, destMax);
}

static inline errno_t strcat_s(char* dest, size_t destMax, const char* src) {
  if (!dest) return EINVAL;
  const size_t used = strlen(dest);
  return used < destMax ? strcpy_s(dest + used, destMax - used, src) : ERANGE;
}

static inline int vsnprintf_s(char* dest, size_t destMax, size_t count, const char* format, va_list arguments) {
  const size_t room = count < destMax ? count + 1 : destMax;
  const int length = vsnprintf(dest, room, format, arguments);
  return (size_t)length < room ? length : -1;
}

static inline int snprintf_s(char* dest, size_t destMax, size_t count, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf_s(dest, destMax, count, format, arguments);
  va_end(arguments);
  return length;
}

#define sprintf_s(dest, destMax, ...) snprintf_s(dest, destMax, destMax, __VA_ARGS__)
