"""What a case's test leaves in its item for the plugin's hooks."""

import pytest

PROPERTIES = pytest.StashKey[list[tuple[str, object]]]()
"""For JUnit."""
