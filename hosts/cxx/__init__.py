"""Host programs: building one, and talking to it while it runs as a process of its own."""
