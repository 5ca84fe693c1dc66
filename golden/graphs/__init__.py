"""Operator graphs, as AKG describes fused kernels, evaluated in numpy."""
