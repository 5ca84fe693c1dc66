"""CCE C: C++ that calls the intrinsics itself. Every other C++ language is a library on top of it."""
