"""The selection methods that the NBI paper compares itself with. Each module has `select`."""
