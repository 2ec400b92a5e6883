"""The models of scores.csv at a new site, where they do less well. For compare, as the second file."""

from mlhet.files.samples.scores import simulate


def text() -> str:
    return simulate({"coast": (70, 80, 0.8)}, first_id=501, seed=12)
