"""Custom-operator projects: their files, their definition, and the entry that wraps their kernel."""
