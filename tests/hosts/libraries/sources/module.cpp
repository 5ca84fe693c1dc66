// A module for CPython and its kernel in one file. The launch gives an untyped pointer, as the vendor's launchers allow.
#include <Python.h>

constexpr int64_t kOffset = 1;

namespace inner {
template <int N> __global__ __aicore__ void store(__gm__ int64_t* out) {
    *out = N + kOffset;
    dcci(out, SINGLE_CACHE_LINE);
}
}  // namespace inner

static PyObject* call(PyObject*, PyObject* address) {
    inner::store<41><<<1, nullptr, nullptr>>>(PyLong_AsVoidPtr(address));
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"call", call, METH_O}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "module", nullptr, -1, methods};
PyMODINIT_FUNC PyInit_module() { return PyModule_Create(&definition); }
