"""A Python program as the host: one acl runtime and one device, inside its own process."""
