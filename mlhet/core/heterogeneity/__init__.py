"""Will a classifier hold at another site: the heterogeneity model (Schnack & Kahn 2016)."""
