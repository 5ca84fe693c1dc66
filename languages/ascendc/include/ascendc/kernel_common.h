// Kernels also include the API by this name.
#include <kernel_operator.h>
