"""A2 and A3: separate cube and vector cores."""
