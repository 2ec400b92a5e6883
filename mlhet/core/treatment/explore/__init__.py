"""Where the analysis of a trial starts: its overall effect, and whether any marker modifies it."""
