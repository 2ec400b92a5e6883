"""The model's equations, and the planner that rests on them."""
