"""The weights of a model of the south site in sites.csv, and of its halves. For het estimate."""

from mlhet.files.samples.sites import weights_text


def text() -> str:
    return weights_text("south")
