"""The outcomes of cases, and the files made from them: baselines, JUnit, coverage, traces and pages."""
