"""How strong is a classifier: effect sizes, the ROC and comparisons (Schnack & Kahn 2016)."""
