"""Treatment rules: their shapes, how they are learned, and what they are worth."""
