"""The start of each test's program."""

import ctypes
import sys

acl = ctypes.CDLL("libascendcl.so")
out = ctypes.c_void_p()
acl.aclrtMalloc(ctypes.byref(out), 128, 0)


def stored(offset=0):
    value = ctypes.c_int64()
    acl.aclrtSynchronizeStream(None)
    acl.aclrtMemcpy(ctypes.byref(value), 8, ctypes.c_void_p(out.value + offset), 8, 2)
    return value.value


def show(*values):
    print("shown:", *values, file=sys.stderr)
