#pragma once
#include "op_executor.h"

// Projects count on the vendor's header for this.
using namespace std;
