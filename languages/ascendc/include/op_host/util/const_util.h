// The values of an input that is on the host.
#pragma once
#include "shape_util.h"

namespace Ops::Base {
using namespace ge;  // Files count on getting these names with this header.
}
