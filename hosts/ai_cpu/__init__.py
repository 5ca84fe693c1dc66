"""Kernels for the AI CPU. They are ordinary C++, so they run on the host, each call in a process of its own."""
