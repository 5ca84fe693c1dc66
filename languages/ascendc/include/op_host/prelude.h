// What every host file of an operator starts with, so that it can be precompiled. Projects also count on the vendor's
// headers to bring in these standard ones, and three of their names.
#pragma once
#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <host/securec.h>
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

using std::map;
using std::string;
using std::vector;

namespace AscendC {}

// See hosts/op_host/build.py.
#ifdef DAVSIM_GLOBAL_LIMITS
#include <cfloat>
#endif
#ifdef DAVSIM_GLOBAL_HALF
using half = _Float16;
#endif
#ifdef DAVSIM_GLOBAL_TILINGS
#include "../ascendc/kernel_tiling/kernel_tiling.h"
#endif
