"""Running a study: replicates go to workers, and what they return goes to a run folder."""
