// An operator that is an error only for a program that calls it.
OP_ADD(Broken) is no C++
