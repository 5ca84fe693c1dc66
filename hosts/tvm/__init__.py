"""davsim as a target of Apache TVM."""
