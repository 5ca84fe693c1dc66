"""Plain numpy models of the intrinsics, and a bench that holds the simulator to them."""

from support.intrinsics import cube, movers, vectors

__all__ = ["cube", "movers", "vectors"]
