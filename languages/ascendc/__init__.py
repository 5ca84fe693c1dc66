"""Ascend C: tensors, queues and pipes, built on the intrinsics by our own headers."""
