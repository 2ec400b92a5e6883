"""What a multi-site pilot hands to the planner."""

import math
from dataclasses import dataclass
from typing import Protocol

from mlhet.core.heterogeneity.options import LEAST_PLANNED
from mlhet.core.result import Account, Estimate


@dataclass(frozen=True)
class LearningPoint:
    """Models trained on some of a pilot's sites and tested on the others, beside the forecast."""

    sites: int
    auc: float
    accuracy: float
    """Balanced, with the threshold re-centred at each test site."""
    forecast_auc: float
    forecast_accuracy: float


@dataclass(frozen=True)
class Pilot:
    """The planner's parameters as measured in multi-site data; NaN where the data cannot tell."""

    d: float
    f: Estimate
    """Its limits are for the population of sites, since a plan is about sites that are yet to come."""
    n_features: float
    """The number of independent features that would add as much noise to the weights."""
    per_class: float
    subtypes: float
    """So many equal, balanced sites of `per_class` carry the information of the real ones."""
    d_low: float = math.nan
    d_high: float = math.nan
    """The d that goes with each limit of f, so that the limits of f·d² hold too. `MAX_D` is no limit."""
    learning_curve: tuple[LearningPoint, ...] = ()
    account: Account = Account()  # noqa: RUF009
    """What every plan that is made from it must say."""

    @property
    def options(self) -> dict[str, float]:
        """As the keyword options of `plan_study`, less those that the data cannot tell."""
        options = {
            "d": self.d,
            "f": self.f.value,
            "n_features": self.n_features,
            "per_class": max(round(self.per_class), LEAST_PLANNED),
            "f_low": self.f.low,
            "f_high": self.f.high,
            "d_low": self.d_low,
            "d_high": self.d_high,
        }
        return {name: value for name, value in options.items() if not math.isnan(value)}


class HasPilot(Protocol):
    """The result of `site_heterogeneity`."""

    @property
    def pilot(self) -> Pilot: ...
