"""What an aclnn call does on the device: its kernels, and the built-in operators around them."""
