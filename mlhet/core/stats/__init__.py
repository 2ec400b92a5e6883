"""Distributions, scales, intervals, pooling and multiplicity, for every topic."""
