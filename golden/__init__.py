"""References, input generation and comparison. Private."""
