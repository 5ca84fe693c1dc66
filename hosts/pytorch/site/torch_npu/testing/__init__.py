"""The vendor's base class for tests."""
