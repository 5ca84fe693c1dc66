"""Triton-Ascend, from the last module that the vendor's open compiler writes."""
