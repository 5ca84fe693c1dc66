"""What a DaVinci kernel must keep to: the order of pipes, overlap of operands, and the state of registers."""
