"""Shared libraries that hold host code and name its kernels: building them, and serving them in a Python process."""
