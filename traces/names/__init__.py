"""What the kernel's source calls the bytes of a core's local memories."""
