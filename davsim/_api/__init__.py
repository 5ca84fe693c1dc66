"""The implementation of the names that `davsim` exports."""
