// Tiling keys as template arguments
//
// A key holds one bit field for each parameter, the first lowest. A UINT field holds the value's place among those
// declared, and any other the value itself. hosts/projects/dispatch.py decodes it.
#pragma once
#include <cstdint>

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
#define ASCENDC_TPL_INPUT(index) (100000 + index)
#define ASCENDC_TPL_OUTPUT(index) (200000 + index)

#include "../../../op_host/graph/c_types.h"

#ifdef __CCE__

#include "../../tiling_data.h"

/// ASCENDC_TPL_ARGS_DECL, ASCENDC_TPL_SEL: a template kernel's parameters, and the arguments that it is built for
#define ASCENDC_TPL_ARGS_DECL(name, ...) static_assert(true, DAVSIM_NOTE(declared, __VA_ARGS__));
#define ASCENDC_TPL_SEL(...) static_assert(true, DAVSIM_NOTE(selected, __VA_ARGS__));

#else

#include <algorithm>
#include <vector>

#include "../../../op_host/base/alog_pub.h"

constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

namespace davsim_key {

struct Parameter {
    const char* name;
    int bits;
    std::vector<uint64_t> listed;  // Only of a UINT: its mode, and then ranges and values.

    std::vector<uint64_t> Values() const {
        const bool ranged = listed[0] != ASCENDC_TPL_UI_LIST;
        const size_t rest = ranged ? 2 + 2 * listed.at(1) : 1;
        std::vector<uint64_t> values;
        for (size_t i = 2; i < rest; i += 2) {
            for (uint64_t value = listed.at(i); value <= listed.at(i + 1); value++) values.push_back(value);
        }
        values.insert(values.end(), listed.begin() + rest, listed.end());
        return values;
    }
};

template <class... Numbers> std::vector<uint64_t> List(Numbers... numbers) {
    return {static_cast<uint64_t>(numbers)...};
}

inline uint64_t Encode(const std::vector<Parameter>& parameters, const std::vector<uint64_t>& arguments) {
    if (parameters.size() != arguments.size()) {
        DAVSIM_LOG(DLOG_ERROR, "the tiling key has %zu parameters, not %zu", parameters.size(), arguments.size());
        return UINT64_MAX;
    }
    uint64_t key = 0;
    for (size_t i = 0, shift = 0; i < parameters.size(); shift += parameters[i++].bits) {
        uint64_t field = arguments[i];
        if (!parameters[i].listed.empty()) {
            const std::vector<uint64_t> values = parameters[i].Values();
            field = std::find(values.begin(), values.end(), field) - values.begin();
            if (field == values.size()) field = UINT64_MAX;
        }
        if (field == UINT64_MAX || (parameters[i].bits < 64 && field >> parameters[i].bits)) {
            DAVSIM_LOG(DLOG_ERROR, "%lu is not a declared value of %s", arguments[i], parameters[i].name);
            return UINT64_MAX;
        }
        key |= field << shift;
    }
    return key;
}

}  // namespace davsim_key

#define ASCENDC_TPL_DTYPE_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_FORMAT_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_BOOL_DECL(name, ...) {#name, 1}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) {#name, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_ARGS_DECL(name, ...) \
    static const std::vector<::davsim_key::Parameter> davsimKeyParameters{__VA_ARGS__};
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::davsim_key::Encode(davsimKeyParameters, ::davsim_key::List(__VA_ARGS__))
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#endif
