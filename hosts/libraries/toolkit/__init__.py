"""A stand-in for the vendor's toolkit and for the compilers, under which a project's own build makes a library."""
