"""The entries of the instruction table, by family. Every module here is imported to fill it."""
