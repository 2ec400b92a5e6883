"""Models to take away, and centres that pool their models and results but not their rows."""
