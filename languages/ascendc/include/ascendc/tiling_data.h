// Tiling data and tiling keys
#pragma once

// hosts/projects/dispatch.py reads these notes in the preprocessed text.
#define DAVSIM_TEXT(...) #__VA_ARGS__
#define DAVSIM_NOTE(kind, ...) "davsim." #kind " " DAVSIM_TEXT(__VA_ARGS__)

/// TILING_KEY_IS, TILING_KEY_LIST, TILING_KEY_VAR: the key is a constant, and each key has its own build
#ifndef TILING_KEY_VAR
constexpr uint64_t davsim_no_tiling_key = UINT64_MAX;
#define TILING_KEY_VAR davsim_no_tiling_key
#endif
#define TILING_KEY_IS(value) ((void)DAVSIM_NOTE(key, value), TILING_KEY_VAR == (value))
// Up to eight keys. A shorter list is filled up with its first.
#define TILING_KEY_LIST(key, ...) DAVSIM_ANY_KEY(key, ##__VA_ARGS__, key, key, key, key, key, key, key, key)
#define DAVSIM_ANY_KEY(a, b, c, d, e, f, g, h, ...)                                                        \
    (TILING_KEY_IS(a) || TILING_KEY_IS(b) || TILING_KEY_IS(c) || TILING_KEY_IS(d) || TILING_KEY_IS(e) || \
     TILING_KEY_IS(f) || TILING_KEY_IS(g) || TILING_KEY_IS(h))

/// REGISTER_TILING_DEFAULT, REGISTER_TILING_FOR_TILINGKEY, REGISTER_NONE_TILING: name the kernel's own tiling structs
#define REGISTER_TILING_DEFAULT(...) \
    using davsim_registered_tiling = __VA_ARGS__; \
    static_assert(true, DAVSIM_NOTE(default, __VA_ARGS__));
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) static_assert(true, DAVSIM_NOTE(struct, __VA_ARGS__));
#define REGISTER_NONE_TILING static_assert(true, "");

// An operator's entry redefines these three: for a struct that its host code declares, and for a static shape.
#define DAVSIM_DEFAULT_TILING davsim_registered_tiling
#define DAVSIM_READ_TILING(name, tiling, offset, ...) \
    __VA_ARGS__ name;                                 \
    __builtin_memcpy((void*)&name, (const uint8_t*)(tiling) + (offset), sizeof(name));
#define DAVSIM_POINT_AT_TILING(name, tiling, ...) const __VA_ARGS__* name = (const __VA_ARGS__*)(tiling);

/// GET_TILING_DATA, GET_TILING_DATA_WITH_STRUCT, GET_TILING_DATA_MEMBER: copy tiling data into a new variable
#define GET_TILING_DATA(name, tiling) DAVSIM_READ_TILING(name, tiling, 0, DAVSIM_DEFAULT_TILING)
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) \
    static_assert(true, DAVSIM_NOTE(struct, Struct));     \
    DAVSIM_READ_TILING(name, tiling, 0, Struct)
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling) \
    DAVSIM_READ_TILING(name, tiling, __builtin_offsetof(Struct, member), decltype(((Struct*)nullptr)->member))

/// GET_TILING_DATA_PTR_WITH_STRUCT, __tiling_data_ptr__, COPY_TILING_WITH_STRUCT, COPY_TILING_WITH_ARRAY: read it in
/// place, and copy parts of it
#define __tiling_data_ptr__ const
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) \
    static_assert(true, DAVSIM_NOTE(struct, Struct));         \
    DAVSIM_POINT_AT_TILING(name, tiling, Struct)
template <class T> const void* davsim_tiling_part(const T& part) { return &part; }
template <class T> const void* davsim_tiling_part(T* const& part) { return part; }
#define COPY_TILING_WITH_STRUCT(Struct, part, name)                                \
    Struct name##_copy, *const name = &name##_copy;                                \
    __builtin_memcpy((void*)name, davsim_tiling_part(part), sizeof(name##_copy));
#define COPY_TILING_WITH_ARRAY(Element, count, part, name)                         \
    Element name##_copy[count], (*const name)[count] = &name##_copy;               \
    __builtin_memcpy((void*)name, davsim_tiling_part(part), sizeof(name##_copy));
