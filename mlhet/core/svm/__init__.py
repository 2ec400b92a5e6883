"""Compiled solvers for the support vector machine with a cost for each row."""
