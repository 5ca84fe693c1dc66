#pragma once
#include "fp16_t.h"
