#include "scratch.h"
unsigned long ScratchBytes() { return 64; }
