"""PyTorch's `npu` device. Only `install` and what it imports need torch."""
