#include <torch_npu/davsim/command.h>
