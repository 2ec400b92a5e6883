"""Replicates to workers to a run folder."""
