#pragma once
#include "../../tiling/matmul/matmul_tiling.h"
