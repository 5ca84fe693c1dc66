// Compiling device code while the program runs. Declarations stay on one line, as in acl_rt.h.
#pragma once
#include "acl_base.h"

typedef void* aclrtcProg;

#define ACL_ERROR_RTC_INVALID_PROG 176000
#define ACL_ERROR_RTC_INVALID_INPUT 176001
#define ACL_ERROR_RTC_INVALID_OPTION 176002
#define ACL_ERROR_RTC_COMPILATION 176003
#define ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION 176005
#define ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION 176006
#define ACL_ERROR_RTC_NAME_EXPR_NOT_VALID 176007

#ifdef __cplusplus
extern "C" {
#endif

aclError aclrtcCreateProg(aclrtcProg* prog, const char* src, const char* name, int numHeaders, const char** headers, const char** includeNames);
aclError aclrtcDestroyProg(aclrtcProg* prog);
aclError aclrtcAddNameExpr(aclrtcProg prog, const char* nameExpression);
aclError aclrtcCompileProg(aclrtcProg prog, int numOptions, const char** options);
aclError aclrtcGetCompileLogSize(aclrtcProg prog, size_t* size);
aclError aclrtcGetCompileLog(aclrtcProg prog, char* log);
aclError aclrtcGetBinDataSize(aclrtcProg prog, size_t* size);
aclError aclrtcGetBinData(aclrtcProg prog, char* binData);
aclError aclrtcGetLoweredName(aclrtcProg prog, const char* nameExpression, const char** loweredName);

#ifdef __cplusplus
}
#endif
