"""A recording in a file: its format, the older versions, and the checks on what was read."""
