// What every op_api file starts with, so that it can be precompiled. Projects count on the vendor's headers to bring in
// these standard ones.
#pragma once
#include <array>
#include <cinttypes>
#include <climits>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include <host/securec.h>
#include "opdev/op_executor.h"
#include "runtime/context.h"

using std::map;
using std::string;
using std::vector;
