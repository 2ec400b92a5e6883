"""What heterogeneity does to a classifier's accuracy, in training and on a test sample."""

from dataclasses import dataclass

from mlhet.core.data.options import checked
from mlhet.core.effects.compare import carryover
from mlhet.core.effects.options import Overlap, Subtypes
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.model import equations
from mlhet.core.heterogeneity.options import D, F, NFeatures, NTest, PerClass, Reliability
from mlhet.core.result import Result
from mlhet.core.stats.scales import accuracy_of_d, auc_of_d


@dataclass(frozen=True)
class ExpectedRates:
    """At one threshold, on the test sample."""

    sensitivity: float
    specificity: float
    accuracy: float


@dataclass(frozen=True)
class Forecast:
    """One model's performance. Accuracies are balanced: the mean of sensitivity and specificity."""

    d_train: float
    d_test: float
    accuracy_train: float
    accuracy_test: float
    """The paper's: one normal curve for the cases, and a threshold re-centred at the test site."""
    auc_train: float
    auc_test: float
    recentred: ExpectedRates
    """Exact, with the threshold midway between the test sample's class means."""
    frozen: ExpectedRates
    """Exact, with the threshold where training put it."""


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Prediction(Result):
    d: float
    f: float
    angle: float
    subtypes: float
    overlap: float
    reliability: float
    n_features: float | None
    per_class: float | None
    n_test: int | None
    accuracy_homogeneous: float
    auc_homogeneous: float
    ideal: Forecast
    """With weights free of sampling error, as the paper assumes."""
    finite: Forecast | None
    """With weights learned from `per_class` subjects of each class at each site."""
    accuracy_sd: float | None
    """The SD of an accuracy observed in `n_test` subjects."""
    against_f: tuple[tuple[float, Forecast], ...]
    """The forecast at other values of f: the finite one, if there is one."""

    @property
    def d_train(self) -> float:
        return self.ideal.d_train

    @property
    def d_test(self) -> float:
        return self.ideal.d_test

    @property
    def accuracy_train(self) -> float:
        return self.ideal.accuracy_train

    @property
    def accuracy_test(self) -> float:
        return self.ideal.accuracy_test


@checked
def predict_accuracy(
    *,
    d: D,
    f: F,
    subtypes: Subtypes = 1,
    overlap: Overlap = 0,
    n_features: NFeatures = None,
    per_class: PerClass = None,
    reliability: Reliability = 1,
    n_test: NTest = None,
) -> Prediction:
    """Equations 1-5 of Schnack & Kahn (2016), with the exact accuracies beside them.

    `d` is the effect size at one homogeneous site and `f` the share of the pattern that sites have
    in common. The model is trained on `subtypes` sites, `overlap` of which recur in the test sample.
    `n_features` and `per_class` add the forecast for a finite training sample. Accuracies and AUCs
    are measured against labels of the given `reliability` (κ).
    """
    equations.check_model(f, subtypes, overlap)
    ideal = _forecast(d, f, subtypes, overlap, 0, reliability)

    finite, noise = None, 0.0
    if n_features is not None or per_class is not None:
        if n_features is None or per_class is None:
            raise InputError(
                "The finite-sample forecast needs both --n-features and --per-class.",
                "--n-features" if n_features is None else "--per-class",
            )
        noise = equations.weight_noise(n_features, per_class, subtypes)
        finite = _forecast(d, f, subtypes, overlap, noise, reliability)

    accuracy_sd = None
    if n_test is not None:
        accuracy_sd = equations.accuracy_sd((finite or ideal).accuracy_test, n_test)

    other_fs = (min(f, 0) + (1 - min(f, 0)) * i / 40 for i in range(41))
    return Prediction(
        d=float(d),
        f=f,
        angle=carryover.angle(f),
        subtypes=subtypes,
        overlap=overlap,
        reliability=reliability,
        n_features=n_features,
        per_class=per_class,
        n_test=n_test,
        accuracy_homogeneous=_observed(accuracy_of_d(d), reliability),
        auc_homogeneous=_observed(auc_of_d(d), reliability),
        ideal=ideal,
        finite=finite,
        accuracy_sd=accuracy_sd,
        against_f=tuple((x, _forecast(d, x, subtypes, overlap, noise, reliability)) for x in other_fs),
    )


def _forecast(
    d: float, f: float, subtypes: float, overlap: float, noise: float, reliability: float
) -> Forecast:
    own = equations.d_own(d, f, subtypes, noise)
    new = equations.d_new(d, f, subtypes, noise)
    test = equations.d_test(d, f, subtypes, overlap, noise)

    def rates(threshold: float) -> ExpectedRates:
        sensitivity, specificity = equations.exact_rates(own, new, overlap / subtypes, threshold)
        # A label given at random is unrelated to the prediction, which is positive at this rate.
        called_positive = (sensitivity + 1 - specificity) / 2
        sensitivity = _observed(sensitivity, reliability, called_positive)
        specificity = _observed(specificity, reliability, 1 - called_positive)
        return ExpectedRates(sensitivity, specificity, (sensitivity + specificity) / 2)

    return Forecast(
        d_train=own,
        d_test=test,
        accuracy_train=_observed(accuracy_of_d(own), reliability),
        accuracy_test=_observed(accuracy_of_d(test), reliability),
        auc_train=_observed(auc_of_d(own), reliability),
        auc_test=_observed(auc_of_d(test), reliability),
        recentred=rates(test / 2),
        frozen=rates(own / 2),
    )


def _observed(rate: float, reliability: float, by_chance: float = 0.5) -> float:
    """A rate measured against labels of which a share 1 − κ was given at random."""
    return reliability * rate + (1 - reliability) * by_chance
