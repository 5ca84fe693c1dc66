// What stands for nlohmann/json.hpp where that is not installed. Libraries name it to store the entries of a tuning
// bank, which davsim has none of. Code that names it compiles, and code that reads or writes a value stops.
#pragma once
#include <string>
#include <string_view>
#include <type_traits>

#include "../base/alog_pub.h"

namespace nlohmann {

class json {
    [[noreturn]] static void Use() { davsim_log::Stop("uses nlohmann::json; give that library's folder with -I"); }

public:
    using exception = std::exception;
    using parse_error = std::exception;
    struct iterator {
        json& operator*() const { Use(); }
        json* operator->() const { Use(); }
        iterator& operator++() { Use(); }
        bool operator==(const iterator&) const { Use(); }
        bool operator!=(const iterator&) const { Use(); }
        const std::string& key() const { Use(); }
        json& value() const { Use(); }
    };
    using const_iterator = iterator;

    json() = default;
    template <class T> json(const T&) { Use(); }
    template <class... Text> static json parse(const Text&...) { Use(); }
    std::string dump(int = -1) const { Use(); }
    // Of a string's assignments, only that from another string may be viable.
    template <class T, class = std::enable_if_t<!std::is_pointer_v<T> && !std::is_same_v<T, char> &&
                                                !std::is_same_v<T, std::string_view> &&
                                                !std::is_same_v<T, std::initializer_list<char>>>>
    operator T() const { Use(); }
    template <class T> bool operator==(const T&) const { Use(); }
    template <class T> bool operator!=(const T&) const { Use(); }
    template <class T> T get() const { Use(); }
    template <class T> T& get_to(T&) const { Use(); }
    template <class Key, class T> T value(const Key&, T) const { Use(); }
    template <class Key> json& operator[](const Key&) const { Use(); }
    template <class Key> json& at(const Key&) const { Use(); }
    template <class Key> iterator find(const Key&) const { Use(); }
    template <class Key> bool contains(const Key&) const { Use(); }
    template <class Key> size_t count(const Key&) const { Use(); }
    iterator begin() const { Use(); }
    iterator end() const { Use(); }
    iterator cbegin() const { Use(); }
    iterator cend() const { Use(); }
    size_t size() const { Use(); }
    bool empty() const { Use(); }
    bool is_null() const { Use(); }
    bool is_object() const { Use(); }
    bool is_array() const { Use(); }
    bool is_boolean() const { Use(); }
    bool is_string() const { Use(); }
    bool is_number() const { Use(); }
    bool is_number_integer() const { Use(); }
    bool is_number_unsigned() const { Use(); }
    bool is_number_float() const { Use(); }
};

}  // namespace nlohmann

#define NLOHMANN_DEFINE_TYPE_INTRUSIVE(...)
#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
