"""Tests of whether a marker changes the size of the effect, and of whether it changes the better arm.

`itr explore` and the default method of `itr test` and `itr select` are built from them.
"""
