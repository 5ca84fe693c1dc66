from hypothesis import HealthCheck, settings

# Seeded, so that a failure repeats. No deadline, since the first example pays for compilation.
settings.register_profile(
    "davsim", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("davsim")
