"""How the effect of treatment may vary: binned markers, and a dictionary of plain terms in them."""
