"""The measurements of f, of the AUC at a new site, and of the planner."""
