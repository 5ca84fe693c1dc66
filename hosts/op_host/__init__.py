"""An operator project's host code: building it and calling it."""
