// Programs include it for its neighbours. Models are not provided.
#pragma once
#include "acl_op.h"
