// The host's helpers for the high-level vector API.
#pragma once

#include <host/securec.h>  // Programs copy their tilings with memcpy_s, and count on getting it here.
#include "vector/constants.h"
#include "vector/scratch.h"
#include "vector/tilings.h"
