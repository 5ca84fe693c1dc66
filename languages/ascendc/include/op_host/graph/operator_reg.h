// An operator's prototype in the graph. Its OpDef says all that davsim needs, so this only has to compile.
#pragma once
#include "operator.h"

namespace ge {
struct DavsimPrototype {
    DavsimPrototype Entry() const;
};
}  // namespace ge

#define REG_OP(name) using DavsimPrototypeOf##name = decltype(::ge::DavsimPrototype()
#define INPUT(...) Entry()
#define OPTIONAL_INPUT(...) Entry()
#define DYNAMIC_INPUT(...) Entry()
#define OUTPUT(...) Entry()
#define DYNAMIC_OUTPUT(...) Entry()
#define ATTR(...) Entry()
#define REQUIRED_ATTR(...) Entry()
#define DATATYPE(...) Entry()
#define OP_END_FACTORY_REG(name) Entry());
