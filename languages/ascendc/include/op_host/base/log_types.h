// The log's levels, and the number of the operators' module.
#pragma once
#define LOG_TYPES_H_  // Libraries test for this before they define `OP` themselves.

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_NULL, DLOG_EVENT = 16 };
enum { DLOG_TYPE_DEBUG, DLOG_TYPE_SECURITY, DLOG_TYPE_RUN };
#ifndef OP
enum { OP = 63 };
#endif
