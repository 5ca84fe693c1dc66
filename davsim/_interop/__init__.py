"""The files of the vendor's own tools: its simulator's dumps come in, and its profiler's tables go out."""
