"""Accuracy, AUC and d as one quantity on three scales: two normal curves of equal width, d apart."""

import math

from mlhet.core.stats.normal import cdf, quantile

MAX_D = 100.0
"""The largest effect size that an option takes."""


def d_of_accuracy(accuracy: float) -> float:
    return 2 * quantile(accuracy)


def d_of_auc(auc: float) -> float:
    return math.sqrt(2) * quantile(auc)


def accuracy_of_d(d: float) -> float:
    return cdf(d / 2)


def auc_of_d(d: float) -> float:
    return cdf(d / math.sqrt(2))


def logit(p: float) -> float:
    return math.log(p / (1 - p))


def expit(x: float) -> float:
    return 0.5 + 0.5 * math.tanh(x / 2)
