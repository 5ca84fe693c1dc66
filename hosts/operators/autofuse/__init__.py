"""Folders that Autofuse generates, run as operators."""
