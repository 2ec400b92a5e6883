"""The selection methods that the NBI paper compares itself with."""
