"""Fitting a chip's timing parameters to measurements, and scoring them against measurements."""
