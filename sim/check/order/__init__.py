"""Which rows of a recording are certain to finish before which."""
