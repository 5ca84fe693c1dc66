// How hand-written op_api code asks Python for all that is more than a field of a tensor. See channel.py.
#pragma once
#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>

#include "aclnn/aclnn_base.h"
#include "exe_graph/runtime/tensor.h"

namespace davsim {

// Elements of one type. A count of -1 stands for a scalar.
struct Elements {
    ge::DataType type;
    const void* data;
    int64_t count;
};

void Put(std::nullptr_t);
void Put(bool value);
void Put(int64_t value);
void Put(float value);
void Put(double value);
void Put(const char* text);
void Put(const Elements& elements);
void Put(const gert::Shape& shape);
void Put(const aclTensor* tensor);
void Put(const aclTensorList* list);
void Put(const aclScalar* scalar);
void Put(const aclScalarList* list);
void Put(const aclIntArray* array);
void Put(const aclFloatArray* array);
void Put(const aclBoolArray* array);
void Put(const aclOpExecutor* executor);
inline void Put(const std::string& text) { Put(text.c_str()); }
inline void Put(const std::string* text) { Put(text ? text->c_str() : nullptr); }
template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0> void Put(T value) {
    Put(static_cast<int64_t>(value));
}

void BeginList(int64_t count);
template <class... Items> void Put(const std::tuple<Items...>& items) {
    BeginList(sizeof...(Items));
    std::apply([](const auto&... item) { (Put(item), ...); }, items);
}

// Python's answer: a number, or the address of an object that lasts until the aclnn function returns.
int64_t Answer();

template <class Result, class... Arguments> Result Ask(const char* request, const Arguments&... arguments) {
    BeginList(1 + sizeof...(Arguments));
    Put(request), (Put(arguments), ...);
    return (Result)Answer();
}

}  // namespace davsim
