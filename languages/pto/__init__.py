"""PTO: a library of tiles. The user gives its headers, and they run unchanged."""
