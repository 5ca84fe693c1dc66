"""Accesses that conflict and are not ordered, and how to order them."""
