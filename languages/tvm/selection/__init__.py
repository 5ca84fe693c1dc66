"""Chooses the instructions for each loop nest."""
