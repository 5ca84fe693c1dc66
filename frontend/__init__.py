"""Source to runnable program: the toolchain, the IR pass and the native runtime. Private."""
