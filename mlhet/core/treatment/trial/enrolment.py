"""From the patients who have an arm to those who are analysed, with their chances and weights."""

from dataclasses import replace

import numpy as np

from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account
from mlhet.core.treatment.trial.allocation import Enrolled, by_markers, by_shares
from mlhet.core.treatment.trial.arms import FEWEST_IN_ARM
from mlhet.core.treatment.trial.conduct import Conduct, Groups
from mlhet.core.treatment.trial.gaps import patients_text
from mlhet.core.treatment.trial.grouping import codes_of
from mlhet.core.treatment.trial.lost import differs_by_arm, outcome_chances
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.treatment.trial.places import check_cluster_counts

_LEAST_KEPT = 0.1
"""The share of each arm that must lie within the overlap. Fewer would be oddities, such as non-compliers."""


def analysed(trial: Trial, has_outcome: np.ndarray, observational: bool, source: str) -> Trial:
    """`trial` has everyone with an arm, and no outcomes yet. `has_outcome` marks rows of the user's table."""
    if trial.labels.propensity is None:
        trial = _with_estimated_chances(_within_sites(trial), observational, source)
    trial = _with_outcomes(trial, has_outcome[trial.source_rows])
    cautions = check_cluster_counts(trial.clusters, trial.given, trial.labels.names) if trial.clusters else []
    sites, clusters = (
        Groups(each.column, len(each)) if each else None for each in (trial.sites, trial.clusters)
    )
    conduct = replace(trial.conduct, sites=sites, clusters=clusters)
    return replace(trial, conduct=conduct, account=trial.account + Account(cautions=tuple(cautions)))


def _enrolled(trial: Trial) -> Enrolled:
    return Enrolled(
        trial.measured, trial.given, trial.labels.names, codes_of(trial.sites), codes_of(trial.clusters)
    )


def _within_sites(trial: Trial) -> Trial:
    chances, kept = by_shares(_enrolled(trial))
    trial = replace(trial, chances=chances)
    if trial.sites is None or kept.all():
        return trial
    sites = listing(trial.sites.rows(~kept).names, 4)
    if _is_too_few(trial, kept):
        raise InputError(
            f"Hardly any site in {trial.sites.column} has every arm, so the arms cannot be compared within "
            f"sites. If whole sites were randomised, give --cluster={trial.sites.column} instead of --site.",
            "--site",
        )
    caution = (
        f"Left out {patients_text(int(np.sum(~kept)))} in {trial.sites.column} {sites}, where some arm "
        "has nobody to compare with."
    )
    return replace(trial.rows(kept), account=trial.account + Account(cautions=(caution,)))


def _with_estimated_chances(trial: Trial, observational: bool, source: str) -> Trial:
    allocation = by_markers(_enrolled(trial), trial.chances, observational, source)
    if allocation is None:
        return trial
    chances, kept, estimated, overlap = allocation
    markers = listing(estimated.least_balanced)
    if _is_too_few(trial, kept):
        raise InputError(
            f"The arms hardly overlap in {markers}: too few patients could have had any arm, so no "
            "similar patients can be compared. Leave out any marker that was measured after treatment began.",
            "--observational",
        )
    cautions = []
    if not observational:
        cautions.append(
            f"The arms differ in {markers} by more than randomisation allows (p < 0.001), so each patient's "
            "chances were estimated. A marker that was measured after treatment began must be left out "
            "instead."
        )
    if estimated.left_out:
        cautions.append(
            f"Left out {patients_text(estimated.left_out)} ({1 - kept.mean():.0%}) who had next to no chance "
            "of some arm. Nothing here applies to patients like them."
        )
    return replace(
        replace(trial, chances=chances).rows(kept),
        labels=replace(trial.labels, overlap=overlap),
        conduct=Conduct(observational=observational, estimated=estimated),
        account=trial.account + Account(cautions=tuple(cautions)),
    )


def _with_outcomes(trial: Trial, has_outcome: np.ndarray) -> Trial:
    """The patients with an outcome, weighted to stand for the rest.

    Their chances of each arm allow for that.
    """
    if has_outcome.all():
        return trial
    of_outcome = outcome_chances(_enrolled(trial), has_outcome)
    of_both = trial.chances * of_outcome
    seen = of_both.sum(axis=1)
    lost, enrolled = (
        np.bincount(each, minlength=trial.n_arms) for each in (trial.given[~has_outcome], trial.given)
    )
    conduct = replace(
        trial.conduct,
        lost=dict(zip(trial.labels.names, lost.tolist(), strict=True)),
        loss_differs=differs_by_arm(lost, enrolled),
    )
    return replace(
        trial, chances=of_both / seen[:, None], weights=1 / seen, outcome_chances=of_outcome, conduct=conduct
    ).rows(has_outcome)


def _is_too_few(trial: Trial, kept: np.ndarray) -> bool:
    left = np.bincount(trial.given[kept], minlength=trial.n_arms)
    return bool(np.any(left < np.maximum(FEWEST_IN_ARM, _LEAST_KEPT * np.bincount(trial.given))))
