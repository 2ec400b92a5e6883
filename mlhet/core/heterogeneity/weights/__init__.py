"""Heterogeneity read from the weights of models."""
