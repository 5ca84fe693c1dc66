"""One case at many points of a grid, run in other processes or on other machines."""
