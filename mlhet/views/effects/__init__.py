"""Reports on a classifier: effect sizes, comparisons, calibration and sample size."""
