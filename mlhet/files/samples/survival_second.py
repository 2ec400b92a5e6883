"""A second trial of the same three drugs in 750 other patients, to confirm a rule on."""

from mlhet.files.samples.survival import simulated


def text() -> str:
    return simulated(750, 2023, "B")
