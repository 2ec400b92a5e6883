"""Reports of the heterogeneity model."""
