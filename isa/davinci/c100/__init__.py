"""The 910A: one kind of core, with both the cube and the vector unit."""
