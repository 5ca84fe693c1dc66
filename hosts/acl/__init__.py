"""The device as a host program sees it: acl's calls, and what is reported when they are misused."""
