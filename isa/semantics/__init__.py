"""What instructions are built from: loading and storing lanes, and compiled loops over them."""
