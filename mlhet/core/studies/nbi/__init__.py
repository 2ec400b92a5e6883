"""What the studies of the NBI paper share: its trials, its methods and its published tables."""
