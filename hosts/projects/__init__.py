"""Custom-operator projects: their files, their host code, and the entry that wraps their kernel."""
