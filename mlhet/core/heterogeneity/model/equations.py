"""The heterogeneity model for single numbers: equations 1-5 of Schnack & Kahn (2016), and their
finite-sample form.

`d` is the effect size within one homogeneous site, `f` the fraction of the disease pattern that two
sites share, `subtypes` (H) the number of sites or subtypes in training, and `overlap` (T) how many
of the test sample's H subtypes were among them. NumPy is not imported, so that the app's calculator
answers at once.
"""

import math

from mlhet.core.effects.compare.carryover import check_samples
from mlhet.core.errors import InputError
from mlhet.core.stats import normal


def check_model(f: float, subtypes: float = 1, overlap: float = 0) -> None:
    """Refuse parameters that no set of samples can have together."""
    check_samples(subtypes, overlap)
    distinct = 2 * subtypes - overlap
    if f < lowest_f(distinct) - 1e-12:
        raise InputError(
            f"--f must be at least {lowest_f(distinct):.4g} here, not {f:g}: the {distinct:g} subtypes "
            "of the training and test samples cannot all oppose each other more than that.",
            "--f",
        )


def lowest_f(subtypes: float) -> float:
    """The lowest cosine that this many patterns can all have with each other."""
    return -1 / max(subtypes - 1, 1)


def accuracy_sd(accuracy: float, n: float) -> float:
    """The SD of an accuracy observed in `n` subjects."""
    return math.sqrt(accuracy * (1 - accuracy) / n)


def pooled_share(f: float, subtypes: float) -> float:
    """g: the squared length of the mean of H unit patterns."""
    return max(1 + (subtypes - 1) * f, 0) / subtypes


def weight_noise(n_features: float, per_class: float, subtypes: float = 1) -> float:
    """The squared length of the sampling error in the mean-difference weights of H sites."""
    return 2 * n_features / (subtypes * per_class)


def d_own(d: float, f: float, subtypes: float = 1, noise: float = 0) -> float:
    """A pooled model on new subjects of its own sites.

    With `noise` 0 the weights are ideal (equations 3 and 4); otherwise see `weight_noise`.
    """
    g = pooled_share(f, subtypes)
    return g * _gain(d, g, noise)


def d_new(d: float, f: float, subtypes: float = 1, noise: float = 0) -> float:
    """A pooled model at a site that it has not seen (equation 2 for one training site)."""
    return f * _gain(d, pooled_share(f, subtypes), noise)


def d_test(d: float, f: float, subtypes: float = 1, overlap: float = 0, noise: float = 0) -> float:
    """A pooled model on a test sample that mixes seen and unseen subtypes (equation 5)."""
    seen = overlap / subtypes
    return seen * d_own(d, f, subtypes, noise) + (1 - seen) * d_new(d, f, subtypes, noise)


def _gain(d: float, g: float, noise: float) -> float:
    length = math.sqrt(g * d * d + noise)
    return d * d / length if length > 0 else 0.0


def exact_rates(own: float, new: float, seen: float, threshold: float) -> tuple[float, float]:
    """Sensitivity and specificity when the cases are a mixture of two normal curves.

    The controls' mean is 0; a share `seen` of the cases has mean `own`, and the rest mean `new`.
    """
    sensitivity = seen * normal.cdf(own - threshold) + (1 - seen) * normal.cdf(new - threshold)
    return sensitivity, normal.cdf(threshold)


def d_ceiling(d: float, f: float) -> float:
    """At a new site, after training on unlimited sites."""
    return d * math.sqrt(max(f, 0))
