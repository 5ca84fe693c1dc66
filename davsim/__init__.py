"""davsim runs Ascend NPU kernels without an NPU."""
