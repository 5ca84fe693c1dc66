// Some kernels include this too, and do not use it.
#pragma once
#include "platform_info.h"
