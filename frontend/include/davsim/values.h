// Arguments of any type, in a form that Python can read. frontend/values.py mirrors this.
#pragma once
#include <stddef.h>
#include <stdint.h>

namespace davsim {

struct Value {
  int64_t kind;  // 'i' or 'u' for an integer, 'f' for a double, 'p' for a pointer, 's' for the address of a struct
  int64_t size_bytes;
  int64_t bits;
};

template <class T> Value value_of(const T& value) {
  constexpr int pointer = 5, real = 8;  // As __builtin_classify_type has them.
  constexpr bool is_record = __is_class(T) || __is_union(T);
  if constexpr (__is_array(T) || __builtin_classify_type(*(T*)8) == pointer || __is_same(T, decltype(nullptr))) {
    return {'p', 8, (int64_t)value};
  } else if constexpr (is_record ? __is_convertible(const T&, float) : __builtin_classify_type(*(T*)8) == real) {
    return {'f', sizeof value, __builtin_bit_cast(int64_t, __is_same(T, double) ? (double)value : (float)value)};
  } else if constexpr (is_record) {
    return {'s', sizeof value, (int64_t)__builtin_addressof(value)};
  } else {
    return {__is_unsigned(T) ? 'u' : 'i', sizeof value, (int64_t)value};
  }
}

}  // namespace davsim
