"""The two faces of `davsim debug`: a prompt, and an adapter for editors."""
