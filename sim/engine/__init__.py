"""The compiled engine, which issues instructions and applies them to memory."""
