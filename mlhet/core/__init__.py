"""Numerics: arrays in, frozen results out. No files and no terminal."""
