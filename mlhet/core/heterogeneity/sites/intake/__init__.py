"""From a table to the subjects, features and covariates that an analysis uses."""
