"""Heterogeneity measured in subjects from several sites."""
