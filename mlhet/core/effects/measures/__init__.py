"""What one classifier's scores are worth: the ROC, rates and effect sizes."""
