// Tiling data declared with macros. Each class records its fields, from which davsim writes the kernel's struct.
//
// A number or an array is aligned to its element; a nested struct to 8 bytes; and the whole is padded to 8 bytes.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <vector>

#include "../graph/types.h"

namespace optiling {

class TilingDef {
public:
    struct Field {
        const char* name;
        char kind;  // Of a number, as numpy has it; 's' for a nested struct.
        size_t count;  // 0 unless it is an array.
        size_t offset, size;
        ptrdiff_t place;  // Of the member, from the start of this object.
    };

    size_t GetDataSize() const { return (end_ + 7) / 8 * 8; }
    void SaveToBuffer(void* buffer, size_t capacity) const {
        if (capacity < GetDataSize()) {
            std::fprintf(stderr, "SaveToBuffer: %s has %zu bytes, and overflows a buffer of %zu\n", davsimName,
                         GetDataSize(), capacity);
            std::abort();
        }
        std::memset(buffer, 0, GetDataSize());
        for (const Field& field : davsimFields) {
            char* to = static_cast<char*>(buffer) + field.offset;
            const char* from = reinterpret_cast<const char*>(this) + field.place;
            if (field.kind == 's') reinterpret_cast<const TilingDef*>(from)->SaveToBuffer(to, field.size);
            else std::memcpy(to, from, field.size);
        }
    }
    // From here on the buffer is brought up to date when this object or the tiling function ends.
    void SetDataPtr(void* buffer) {
        DavsimBound() = {this, buffer};
        DavsimFlush();
    }
    void CheckAlignAndGenPlaceHolder(const char*, size_t) {}

    static void DavsimFlush() {
        if (DavsimBound().data) DavsimBound().data->SaveToBuffer(DavsimBound().buffer, SIZE_MAX);
    }
    const char *davsimName = "", *davsimFile = "";
    std::vector<Field> davsimFields;

protected:
    template <class T>
    bool DavsimAdd(const char* name, size_t count, const T* member) {
        size_t alignment = alignof(T), size = sizeof(T) * (count ? count : 1);
        constexpr bool nested = std::is_base_of<TilingDef, T>::value;
        if constexpr (nested) alignment = 8, size = member->GetDataSize();
        char kind = std::is_floating_point<T>::value ? 'f' : std::is_signed<T>::value ? 'i' : 'u';
        if (nested || std::is_same<T, bool>::value) kind = nested ? 's' : 'b';
        const size_t offset = (end_ + alignment - 1) / alignment * alignment;
        const ptrdiff_t place = reinterpret_cast<const char*>(member) - reinterpret_cast<const char*>(this);
        davsimFields.push_back({name, kind, count, offset, size, place});
        end_ = offset + size;
        return true;
    }
    void DavsimRelease() {
        if (DavsimBound().data == this) DavsimFlush(), DavsimBound() = {};
    }

private:
    struct Binding {
        const TilingDef* data;
        void* buffer;
    };
    static Binding& DavsimBound() {
        static Binding binding{};
        return binding;
    }
    size_t end_ = 0;
};

struct DavsimTilingClass {
    const char* key;  // What it is registered for, or null where this only says that the class exists.
    TilingDef* (*make)();
};
inline std::vector<DavsimTilingClass>& DavsimTilingClasses() {
    static std::vector<DavsimTilingClass> classes;
    return classes;
}
template <class T>
bool DavsimRegisterTiling(const char* key) {
    DavsimTilingClasses().push_back({key, []() -> TilingDef* { return new T; }});
    return true;
}

}  // namespace optiling

#ifdef DAVSIM_OPERATOR_HOST
#define DAVSIM_ANNOUNCE_TILING(Class, key) \
    static const bool DAVSIM_JOIN(davsimTiling, __COUNTER__) = ::optiling::DavsimRegisterTiling<Class>(key);
#else
#define DAVSIM_ANNOUNCE_TILING(Class, key)
#endif

#define BEGIN_TILING_DATA_DEF(Class)                                            \
    class Class;                                                                \
    DAVSIM_ANNOUNCE_TILING(Class, nullptr)                                      \
    class Class : public ::optiling::TilingDef {                                \
    public:                                                                     \
        Class() { davsimName = #Class, davsimFile = __FILE__; }                 \
        explicit Class(void* buffer) : Class() { SetDataPtr(buffer); }          \
        ~Class() { DavsimRelease(); }

#define TILING_DATA_FIELD_DEF(Type, name)                                       \
    public:                                                                     \
        void set_##name(Type value) { name##_ = value; }                        \
        Type get_##name() const { return name##_; }                             \
        Type name##_{};                                                         \
        bool davsim_##name = DavsimAdd(#name, 0, &name##_);

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                            \
    public:                                                                     \
        void set_##name(const Type* values) { std::memmove(name##_, values, sizeof(name##_)); } \
        Type* get_##name() const { return const_cast<Type*>(name##_); }         \
        Type name##_[count]{};                                                  \
        bool davsim_##name = DavsimAdd(#name, count, name##_);

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name)                                \
    public:                                                                     \
        Type name;                                                              \
        bool davsim_##name = DavsimAdd(#name, 0, &name);

#define END_TILING_DATA_DEF };

#define REGISTER_TILING_DATA_CLASS(key, Class) DAVSIM_ANNOUNCE_TILING(Class, #key)
