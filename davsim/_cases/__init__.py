"""A case is one run of one kernel, described by plain data. The command line, pytest and sweeps all run cases."""
