"""What only a host program that davsim built, and runs as a process of its own, has."""
