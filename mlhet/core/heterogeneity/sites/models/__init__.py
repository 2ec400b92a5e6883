"""Classifiers, and how they carry from site to site."""
