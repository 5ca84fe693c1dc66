"""The IR pass. It works on the text of LLVM IR, as the pinned clang prints it."""
