"""Python programs and test suites on a simulated device."""
