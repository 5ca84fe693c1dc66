"""VTA instruction streams, from Python or through VTA's C driver."""
