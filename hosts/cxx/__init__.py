"""Building C and C++ for the host, and talking to a host program while it runs as a process of its own."""
