"""Precision analysis: replays with a float64 shadow, with other rounding modes, and with bounded results disturbed."""
