"""The scores of two classes in order, with their subjects: what every measure is read from."""
