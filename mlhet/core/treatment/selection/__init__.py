"""Which markers improve the rule: the tests and the selection methods."""
