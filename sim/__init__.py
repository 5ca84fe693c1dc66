"""The machine running: memories, execution, checking and timing. Private."""
