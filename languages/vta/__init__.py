"""VTA's instruction streams."""
