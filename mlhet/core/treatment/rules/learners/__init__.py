"""The ways to learn a rule's shape from a trial."""
