"""The cores of one launch: their scalar programs, their turns, and what went wrong on them."""
