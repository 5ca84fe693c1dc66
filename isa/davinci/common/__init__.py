"""What the generations of DaVinci share: names, chips, and the means to define instructions."""
