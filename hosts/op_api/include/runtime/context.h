// The process's settings, as op_api code asks for them. As for tiling functions, none is on.
#pragma once
#include "acl/acl.h"
#include "runtime/rt.h"

enum aclSysParamOpt { ACL_OPT_DETERMINISTIC };
enum rtSysParamOpt { SYS_OPT_DETERMINISTIC };

inline aclError aclrtGetSysParamOpt(aclSysParamOpt, int64_t* value) { return *value = 0, ACL_SUCCESS; }
inline aclError aclrtCtxGetSysParamOpt(aclSysParamOpt option, int64_t* value) { return aclrtGetSysParamOpt(option, value); }
inline rtError_t rtCtxGetSysParamOpt(rtSysParamOpt, int64_t* value) { return *value = 0, RT_ERROR_NONE; }
