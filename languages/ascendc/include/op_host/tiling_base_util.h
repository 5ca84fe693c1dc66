// Small helpers that the tiling functions of the vendor's operator libraries share.
#pragma once
#include "register/op_impl_registry.h"
#include "util/platform_util.h"

namespace Ops::Base {

// Register-based vector cores came after A3.
template <class... Context> bool IsRegbaseSocVersion(Context...) { return false; }

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one{1};
    return shape.IsScalar() ? one : shape;
}

}  // namespace Ops::Base
