"""The DaVinci cores of Ascend NPUs."""
