// Host code that another operator calls.
#include <cstdint>

uint8_t FirstPick() { return 1; }
