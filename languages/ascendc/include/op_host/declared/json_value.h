// What stands for nlohmann/json.hpp where that is not installed. Libraries name it to store the entries of a tuning
// bank, which davsim has none of. Code that names it compiles, and code that reads or writes a value stops.
#pragma once
#include <string>

#include "../base/alog_pub.h"

namespace nlohmann {

class json {
    [[noreturn]] static void Use() { davsim_log::Stop("uses nlohmann::json; give that library's folder with -I"); }

public:
    using exception = std::exception;
    using parse_error = std::exception;
    using iterator = json*;
    using const_iterator = const json*;

    json() = default;
    template <class T> json(const T&) { Use(); }
    template <class... Text> static json parse(const Text&...) { Use(); }
    std::string dump(int = -1) const { Use(); }
    template <class T> T get() const { Use(); }
    template <class T> T& get_to(T&) const { Use(); }
    template <class Key, class T> T value(const Key&, T) const { Use(); }
    template <class Key> json& operator[](const Key&) const { Use(); }
    template <class Key> json& at(const Key&) const { Use(); }
    template <class Key> json* find(const Key&) const { Use(); }
    template <class Key> bool contains(const Key&) const { Use(); }
    template <class Key> size_t count(const Key&) const { Use(); }
    json* begin() const { Use(); }
    json* end() const { Use(); }
    const json* cbegin() const { Use(); }
    const json* cend() const { Use(); }
    size_t size() const { Use(); }
    bool empty() const { Use(); }
    bool is_null() const { Use(); }
    bool is_object() const { Use(); }
    bool is_array() const { Use(); }
};

}  // namespace nlohmann

#define NLOHMANN_DEFINE_TYPE_INTRUSIVE(...)
#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
