"""Findings that a kernel's owner has accepted in a file, so that only new ones fail."""
