"""The functions that a host program can call, by family."""
