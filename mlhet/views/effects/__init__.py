"""Reports of effect sizes and comparisons."""
