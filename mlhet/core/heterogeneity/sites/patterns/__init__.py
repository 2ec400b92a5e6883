"""f: how alike the sites' disease patterns are. docs/methods/heterogeneity.md derives it in these steps."""
