"""One kernel, called from Python with arrays."""
