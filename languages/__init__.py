"""The ways to write kernels, one folder each. Private."""
