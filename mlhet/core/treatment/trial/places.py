"""The columns of a trial's sites and clusters."""

import re
from collections.abc import Sequence

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.frames import column_for
from mlhet.core.data.study_options import says_none
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.core.treatment.trial.grouping import Grouping

FEWEST_CLUSTERS = 4
"""Needed in each arm, so that each fold leaves three to learn from."""
_FEW_CLUSTERS = 12
_ID = r"_?(id.?|no|nr|num|number|code|name)"
_SITE = re.compile(
    rf"(study_?|trial_?|clinical_?)?(site|centre|center|clinic|stratum|strata|trial|study)({_ID})?"
)
_PLACE = r"(hosp|hospital|school|practice|institution)"
"""A column with just such a name may be no site: it could count days in hospital or years at school."""
_UNKNOWN = "not recorded"


def named_column(table: Table, given: object, option: str) -> Column | None:
    return None if given is None or says_none(given) else column_for(table, given, option)


def plain_site(table: Table, free: Sequence[str], rows: np.ndarray, arm: np.ndarray) -> Column | None:
    """A column that is named like a site, and in which most patients share a site with another arm.

    Of several, such as trials and their centres, it is the one with most values.
    """

    def sites_in(name: str) -> int:
        codes = table[name].ids()[rows]
        sites = np.unique(codes, return_inverse=True)[1]
        is_mixed = np.bincount(np.unique([sites, arm], axis=1)[0]) > 1
        return len(np.unique(codes[codes >= 0])) if is_mixed[sites].mean() >= 0.25 else 0

    places = [
        name
        for name in table.named(_PLACE, free)
        if not (table[name].is_numeric or table[name].has_at_most(2))
    ]
    counts = {name: sites_in(name) for name in table.named(f"{_SITE.pattern}|{_PLACE}{_ID}", free) + places}
    best = max(counts, key=counts.__getitem__, default=None)
    return table[best] if best and counts[best] > 1 else None


def grouping_of(column: Column | None, rows: np.ndarray) -> Grouping | None:
    """The patients whose site is missing make one site."""
    if column is None:
        return None
    levels = column.groups()
    codes = np.where(levels.codes < 0, len(levels.names), levels.codes.astype(np.intp))
    return Grouping(column.name, codes, (*levels.names, _UNKNOWN)).rows(rows)


def check_cluster_counts(clusters: Grouping, given: np.ndarray, arms: Sequence[str]) -> list[str]:
    """Refuses too few, and returns a caution for few."""
    for code, arm in enumerate(arms):
        if (count := len(np.unique(clusters.codes[given == code]))) < FEWEST_CLUSTERS:
            raise InputError(
                f"Arm {arm} has {count} cluster{'s' * (count != 1)} in {clusters.column}, and each arm needs "
                f"at least {FEWEST_CLUSTERS}. With fewer, an arm's effect cannot be told from those of its "
                "clusters.",
                "--cluster",
            )
    few = f"With only {len(clusters)} clusters, the intervals and p-values are rough."
    return [few] if len(clusters) < _FEW_CLUSTERS else []
