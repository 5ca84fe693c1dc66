"""What the front ends for task graphs share: building leaves, and talking to a runtime in another process."""
