// The entries of a tuning bank, which holds tilings that were found by trial on a device.
#pragma once
#include <memory>

#include "op_impl_registry.h"

namespace tuningtiling {
class TuningTilingDef {
public:
    virtual ~TuningTilingDef() = default;
};
using TuningTilingDefPtr = std::shared_ptr<TuningTilingDef>;
}  // namespace tuningtiling

#define BEGIN_TUNING_TILING_DEF(Class) class Class : public ::tuningtiling::TuningTilingDef { public:
#define TUNING_TILING_DATA_FIELD_DEF(Type, name) Type name{}
#define END_TUNING_TILING_DEF };

// These tell the bank how to store its entries.
#define DECLARE_SCHEMA(...)
#define DECLARE_STRUCT_RELATE_WITH_OP(...)
#define DECLARE_STRUCT_RELATE_WITH_OP_V2(...)
#define REGISTER_TUNING_TILING_CLASS(...)
#define REGISTER_OP_BANK_KEY_CONVERT_FUN(...)
#define REGISTER_OP_BANK_KEY_CONVERT_FUN_V2(...)
