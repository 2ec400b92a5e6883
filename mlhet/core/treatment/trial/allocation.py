"""Each patient's chance of each arm: its share of the trial or of the site, or estimated from the markers."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mlhet.core.data.assumptions.trials import markers_predict_arm
from mlhet.core.data.design import Design
from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.treatment.trial.chance_model import fit_chance, screened
from mlhet.core.treatment.trial.conduct import Balance, EstimatedChances
from mlhet.core.treatment.trial.imbalance import Imbalance, imbalance
from mlhet.core.treatment.trial.overlap import ChanceCurve, Overlap
from mlhet.core.treatment.trial.prognosis import OutlookTerms, outlook_terms

EVIDENT = 0.001
"""The p-value under which arms were not given by chance alone."""
_PLAIN_LINK = 0.1
"""Markers that explain this share of the arm stop the analysis. A weaker link is allowed for."""
LEAST_SHARE = 0.1
"""A patient has next to no chance of an arm if it is under this part of the arm's share: 0.05 for 1:1."""
_MOST_NAMED = 4
_BINS = np.linspace(0, 1, 21)


class Enrolled(NamedTuple):
    """The patients who have an arm, with or without an outcome."""

    markers: Design
    given: np.ndarray
    arms: tuple[str, ...]
    sites: np.ndarray | None
    clusters: np.ndarray | None

    @property
    def shares(self) -> np.ndarray:
        return np.bincount(self.given, minlength=len(self.arms)) / len(self.given)

    def rows(self, kept: np.ndarray) -> "Enrolled":
        if kept.all():
            return self
        sites, clusters = (None if each is None else each[kept] for each in (self.sites, self.clusters))
        return Enrolled(self.markers.rows(kept), self.given[kept], self.arms, sites, clusters)


class Allocation(NamedTuple):
    chances: np.ndarray
    """Patients by arms."""
    kept: np.ndarray
    estimated: EstimatedChances
    overlap: Overlap | None
    """Only where the markers put someone outside it."""


def by_shares(patients: Enrolled) -> tuple[np.ndarray, np.ndarray]:
    """Patients by arms, where an arm's chance is its share of the site; and the patients to keep.

    A site that lacks an arm has no comparison of its own. Where the sites allocated alike, that was luck, and
    it takes the whole trial's shares. Where they did not, its patients are left out.
    """
    shares, sites = patients.shares, patients.sites
    everyone = np.ones(len(patients.given), bool)
    if sites is None:
        return np.tile(shares, (len(everyone), 1)), everyone
    counts = _counts(sites, patients.given, len(shares))[sites]
    complete = counts.all(axis=1)
    chances = np.where(complete[:, None], counts / counts.sum(axis=1, keepdims=True), shares)
    return chances, everyone if complete.all() or not _sites_differ(patients, sites) else complete


def _counts(sites: np.ndarray, given: np.ndarray, n_arms: int) -> np.ndarray:
    """Sites by arms."""
    return np.bincount(sites * n_arms + given, minlength=(sites.max() + 1) * n_arms).reshape(-1, n_arms)


def _sites_differ(patients: Enrolled, sites: np.ndarray) -> bool:
    """Pearson's test of the sites' shares, in which a cluster counts once."""
    given = patients.given
    if patients.clusters is not None:
        sites, given, _ = np.unique([sites, given, patients.clusters], axis=1)
    counts = _counts(sites, given, len(patients.arms))
    counts = counts[counts.any(axis=1)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    df = (len(counts) - 1) * (len(patients.arms) - 1)
    return chi_squared_tail(((counts - expected) ** 2 / expected).sum(), df) < EVIDENT


def by_markers(patients: Enrolled, shares: np.ndarray, observational: bool, source: str) -> Allocation | None:
    """None if `shares` are the chances whatever the markers, as randomisation makes them."""
    markers, terms = patients.markers, outlook_terms(patients.markers)
    found = imbalance(markers, terms, patients.given, patients.sites, patients.clusters)
    if observational:
        return _estimated(patients, shares, terms, found)
    if found.p_value >= EVIDENT:
        return None
    if found.explained < _PLAIN_LINK and (allowed := _estimated(patients, shares, terms, found)).kept.all():
        return allowed
    culprits = found.leading(EVIDENT / len(markers.names), _MOST_NAMED) or found.leading(1, _MOST_NAMED)
    raise markers_predict_arm(source, [markers.names[j] for j in culprits], found.explained)


def _estimated(patients: Enrolled, shares: np.ndarray, terms: OutlookTerms, found: Imbalance) -> Allocation:
    """Each arm has a model against the rest. Who is kept depends on the markers and site, not on the arm."""
    chosen, used = screened(found, patients.markers, terms)
    x, n_arms, least = terms.values[:, used], len(patients.arms), LEAST_SHARE * patients.shares
    models = [
        fit_chance(x, patients.given == code, shares[:, code], patients.sites, patients.clusters)
        for code in range(1 if n_arms == 2 else n_arms)
    ]
    intercepts, slopes, chances = (np.column_stack(each) for each in zip(*models, strict=True))
    if n_arms == 2:
        intercepts, slopes, chances = intercepts * [1, -1], slopes * [1, -1], [0, 1] + chances * [1, -1]

    def curve(column: int) -> ChanceCurve:
        own = terms.columns[used] == column
        return ChanceCurve.through(patients.markers.values[:, column], x[:, own] @ slopes[own])

    variables = tuple(patients.markers.variables[j] for j in chosen)
    curves = tuple(map(curve, patients.markers.columns(chosen)))
    overlap = Overlap(variables, curves, intercepts.mean(axis=0), least)
    kept = covered = overlap.covers(patients.markers)
    if patients.sites is not None:
        kept = covered & np.all(_normalised(expit(intercepts + x @ slopes)) >= least, axis=1)
    chances = _normalised(np.maximum(_normalised(chances), least / 2))
    shown = EstimatedChances(
        tuple(variable.name for variable in variables),
        int(np.count_nonzero(~kept)),
        _balance(patients, terms, kept / chances[np.arange(len(kept)), patients.given]),
        tuple(_BINS.tolist()),
        {arm: _histograms(patients, chances[:, code]) for code, arm in enumerate(patients.arms)},
    )
    return Allocation(chances, kept, shown, None if covered.all() else overlap)


def _normalised(chances: np.ndarray) -> np.ndarray:
    return chances / chances.sum(axis=1, keepdims=True)


def _histograms(patients: Enrolled, chance: np.ndarray) -> dict[str, tuple[int, ...]]:
    return {
        arm: tuple(np.histogram(chance[patients.given == code], _BINS)[0].tolist())
        for code, arm in enumerate(patients.arms)
    }


def _balance(patients: Enrolled, terms: OutlookTerms, weights: np.ndarray) -> tuple[Balance, ...]:
    """Of the markers' normal scores, the least balanced first."""
    names, arms = patients.markers.column_names, patients.given == np.arange(len(patients.arms))[:, None]

    def differences(by_arm: np.ndarray) -> list[float]:
        means = by_arm @ terms.values[:, : len(names)] / np.maximum(by_arm.sum(axis=1, keepdims=True), 1e-100)
        return np.ptp(means, axis=0).tolist()

    rows = map(Balance, names, differences(arms.astype(float)), differences(arms * weights))
    return tuple(sorted(rows, key=lambda row: -row.before))
