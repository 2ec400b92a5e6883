"""The default test of a marker."""
