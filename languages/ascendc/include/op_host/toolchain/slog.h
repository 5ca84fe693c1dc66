// The log under its older name. Some kernels include it too, and do not use it.
#pragma once
#include "../base/alog_pub.h"
