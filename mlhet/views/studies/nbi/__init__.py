"""Reports on the published tables of the NBI paper."""
