"""What launches kernels, one folder each. Private."""
