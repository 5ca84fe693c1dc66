"""Follows an element of an array back to the inputs that it came from, and finds the lines that may have spoilt it."""
