"""What the passes work on: index arithmetic, buffers, values and statements."""
