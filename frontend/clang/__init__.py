"""Running the bundled clang, and caching what it builds."""
