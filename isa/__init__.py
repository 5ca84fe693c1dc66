"""What the machine is: instruction tables, semantics, footprints, data types and chips. Private."""
