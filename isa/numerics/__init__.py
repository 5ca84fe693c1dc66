"""Element types, and arithmetic that gives the same bits on every host."""
