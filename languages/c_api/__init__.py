"""Ascend C's C API: functions over plain pointers, each a few intrinsics, and arrays in local memory."""
