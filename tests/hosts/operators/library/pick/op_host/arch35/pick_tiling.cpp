// Another chip's tiling function, which must not take the place of A2's.
#include "register/op_impl_registry.h"

IMPL_OP_OPTILING(Pick).Tiling([](gert::TilingContext*) { return ge::GRAPH_FAILED; });
