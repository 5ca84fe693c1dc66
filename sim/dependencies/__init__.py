"""Races between whole pieces of work, such as launches on two streams, or a copy and the host."""
