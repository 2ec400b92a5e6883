"""Whether predicted probabilities are right, and whether acting on them does good."""
