// The log, as generated code includes it.
#pragma once
#include "base/alog_pub.h"
