"""Races between whole pieces of work, such as launches on two streams, a copy and the host, or two tasks."""
