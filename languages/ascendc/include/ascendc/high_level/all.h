// The high-level vector API
#pragma once

#include "rounding.h"
#include "exponential.h"
#include "trigonometric.h"
#include "special.h"
#include "activation.h"
#include "softmax.h"
#include "reduction.h"
#include "normalisation.h"
#include "welford.h"
#include "shapes.h"
#include "quantisation.h"
#include "filters.h"
