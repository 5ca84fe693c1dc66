// Unlisted
//
// Names that the vendor's headers leave visible on A2 and A3, though the manual does not offer them there. Each is in
// the vendor's namespace. Those that published libraries define for themselves are left out.
#pragma once

#include "macros.h"
#include "constants.h"
#include "types.h"
#include "traits.h"
#include "helpers.h"
#include "pointers.h"
#include "declared.h"
#include "images.h"
#include "cube_groups.h"
#include "communication.h"
