"""The options of `calibration` alone."""

from typing import Annotated, Any

from mlhet.core.data.options import Option, as_number
from mlhet.core.errors import InputError, listing

_NARROWEST = 1e-6


def _span(value: Any) -> tuple[float, float]:
    parts = value.split(",") if isinstance(value, str) else value if hasattr(value, "__iter__") else [value]
    ends = sorted(map(_risk, parts))
    if len(ends) != 2 or not (ends[0] >= 0 and ends[0] + _NARROWEST <= ends[1] <= 1):
        raise InputError(
            "--thresholds must be two different risks from 0 to 1, such as 0.05,0.3 or 5%,30%; "
            f"not {listing([value])}.",
            "--thresholds",
        )
    return ends[0], ends[1]


def _risk(given: Any) -> float:
    if isinstance(given, str) and given.strip().endswith("%"):
        return round(as_number(given.strip()[:-1]) / 100, 15)
    return as_number(given)


Thresholds = Annotated[
    tuple[float, float] | None,
    Option(
        "Range of thresholds",
        "The risks at which someone might reasonably act. The decision curve is drawn and judged in "
        "this range.",
        metavar="LOW,HIGH",
        parse=_span,
        unset="those at which anyone gains",
    ),
]
PopulationShare = Annotated[
    float | None,
    Option(
        "Prevalence",
        "For a case-control sample: the share of positives in the population. It reweights the two classes.",
        metavar="P",
        above=0,
        below=1,
        unset="the sample's own",
    ),
]
