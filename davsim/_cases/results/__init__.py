"""How cases ended, and the files that say so."""
