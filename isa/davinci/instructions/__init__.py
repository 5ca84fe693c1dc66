"""The instructions that the generations share, by family. Every module here is imported to fill their table."""
