"""Simulation studies: parameters, one replicate from one seed, and a summary."""
