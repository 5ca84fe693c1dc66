// The vendor's CPU mode needs this for `<<<>>>`, which davsim always has.
