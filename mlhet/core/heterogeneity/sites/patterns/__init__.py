"""How alike the sites' disease patterns are: f from a mixed model, and one feature at a time."""
