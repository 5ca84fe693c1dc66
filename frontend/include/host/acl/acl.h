#pragma once
#include "acl_op.h"
#include "acl_rt.h"
