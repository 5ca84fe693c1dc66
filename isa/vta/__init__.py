"""TVM's Versatile Tensor Accelerator."""
