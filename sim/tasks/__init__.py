"""Task graphs: small kernels on shared memory, which start as their dependencies allow."""
