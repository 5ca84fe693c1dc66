"""Orders the pipes of a core with flags and barriers."""
