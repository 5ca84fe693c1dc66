// The host's helpers for the high-level vector API.
#pragma once

#include "vector/scratch.h"
#include "vector/tilings.h"
