"""f and the features' agreement, on one complete row of each subject.

Nothing is imputed here: imputed values are alike within a site, and so pass for heterogeneity.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.sites.adjustment import LEAST_PER_CLASS
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects, submatrix
from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells
from mlhet.core.heterogeneity.sites.patterns.features import (
    FeatureAgreement,
    FeatureEffects,
    compare_features,
    effects_of,
)
from mlhet.core.heterogeneity.sites.patterns.mixed_model import SharedPattern, shared_pattern
from mlhet.core.heterogeneity.sites.patterns.units import other_units
from mlhet.core.result import Account
from mlhet.core.stats.search import crossing
from mlhet.core.work import Work

MOST_OPERATIONS = 8e10
"""For one decomposition of the mixed model: about 2,400 subjects of a wide table, or 10,000 by 2,000."""

_SUSPICIOUS_D = 3.0


@dataclass(frozen=True)
class OtherScale:
    """Features whose spread at one site is far from that at the rest."""

    site: str
    features: tuple[str, ...]
    ratio: float
    """The median of their SDs over the usual ones."""


@dataclass(frozen=True, eq=False)
class Measured:
    pattern: SharedPattern
    effects: FeatureEffects
    sites: tuple[str, ...]
    names: tuple[str, ...]
    """The sites and the features that `effects` follows."""
    features: tuple[FeatureAgreement, ...]
    other_scales: tuple[OtherScale, ...]
    n_rows: int
    account: Account


def measure(subjects: SiteSubjects, work: Work, *, harmonise: bool = False) -> Measured:
    """`harmonise` gives each feature the same SD at all sites."""
    n_used = int(subjects.sizes.sum())
    candidates = np.flatnonzero(~subjects.is_covariate)
    missing = np.isnan(subjects.values[:n_used])[:, candidates]
    most_complete = _columns_that_keep_half(missing)
    columns, complete = candidates[most_complete], ~missing[:, most_complete].any(axis=1)
    usable = subjects.one_row_each(complete)
    chosen = _affordable(subjects, usable, len(columns))
    regressions = subjects.regressions(chosen)
    if len(regressions) < 2:
        raise _too_few_sites(subjects, chosen)
    rows = np.concatenate([rows for rows, _ in regressions.values()])
    cells = SiteCells.of(
        submatrix(subjects.values, rows, columns), [each for _, each in regressions.values()]
    )
    if not cells.varying.any():
        raise InputError("No feature varies within the classes among the complete rows.", "--features")

    sites = tuple(subjects.site_names[k] for k in regressions)
    names = tuple(subjects.audit.features[j] for j in columns[cells.varying].tolist())
    units = other_units(cells)
    effects = effects_of(cells, units)
    features = compare_features(effects, names, sites)
    other_scales = tuple(_other_scales(units, sites, names))
    pattern = shared_pattern(*cells.for_mixed_model(None if harmonise else units), work)

    notes = []
    if len(rows) < n_used or missing.any():
        kinds = [
            f"complete in the {len(names):,} most complete features"
            if len(columns) < len(candidates)
            else "complete" * bool(missing.any() or len(rows) < chosen.sum()),
            "one for each subject" * bool(usable.sum() < complete.sum()),
            "drawn at random, since more would take too long" * bool(chosen.sum() < usable.sum()),
        ]
        notes.append(
            f"f and the single features use {len(rows):,} of the {n_used:,} rows: "
            f"{'; '.join(filter(None, kinds))}. The classifiers use all rows."
        )
    cautions = [_scale_caution(other_scales)] if other_scales else []
    if absent := [name for name in subjects.site_names[: len(subjects.sizes)] if name not in sites]:
        reason = "with too few complete rows"
        if covariates := listing(subjects.audit.covariates, 4):
            reason += f" (counting {covariates}), or whose classes the covariates tell apart,"
        cautions.append(f"Sites {reason} take no part in f: {listing(absent)}.")
    if strong := [feature.name for feature in features if abs(feature.d) > _SUSPICIOUS_D]:
        cautions.append(
            f"Each of these features by itself almost gives away the label: {listing(strong, 6)}. "
            "Leave out any that is derived from it, with --exclude."
        )
    account = Account(cautions=tuple(cautions), notes=tuple(notes))
    return Measured(pattern, effects, sites, names, features, other_scales, len(rows), account)


def _affordable(subjects: SiteSubjects, usable: np.ndarray, n_features: int) -> np.ndarray:
    """All `usable` rows, or a random sample in which only the largest sites are cut, to one size."""
    sites = [rows[usable[rows]] for rows in subjects.site_rows]
    sizes = np.array(list(map(len, sites)))

    def is_affordable(most: float) -> bool:
        rows = np.minimum(sizes, min(most, n_features)).sum()  # a site reduces to a row for each feature
        rank = min(rows, n_features)
        return bool((rows + 5 * rank) * rank**2 <= MOST_OPERATIONS)

    if is_affordable(sizes.max()):
        return usable
    most = int(crossing(is_affordable, 0, sizes.max()))
    rng, chosen = np.random.default_rng(0), np.zeros_like(usable)
    for rows in sites:
        chosen[rng.permutation(rows)[:most]] = True
    return chosen


def _too_few_sites(subjects: SiteSubjects, complete: np.ndarray) -> InputError:
    counts = [np.bincount(subjects.is_case[rows], complete[rows]).min() for rows in subjects.site_rows]
    if sum(count >= LEAST_PER_CLASS for count in counts) < 2:
        return InputError(
            f"Under two sites have {LEAST_PER_CLASS} complete rows of each class. "
            "Leave out the features with the most missing values.",
            "--exclude",
        )
    return InputError(
        f"Under two sites can be adjusted for {listing(subjects.audit.covariates)}: too few subjects have "
        "values, or the covariates tell the classes apart. "
        "Name fewer with --covariates, or give --covariates=none.",
        "--covariates",
    )


def _other_scales(units: np.ndarray, sites: tuple[str, ...], names: tuple[str, ...]) -> Iterator[OtherScale]:
    for site, ratios in zip(sites, units, strict=True):
        for far in np.flatnonzero(ratios > 1), np.flatnonzero(ratios < 1):
            if len(far):
                yield OtherScale(site, tuple(names[j] for j in far), float(np.median(ratios[far])))


def _scale_caution(scales: tuple[OtherScale, ...]) -> str:
    scale = max(scales, key=lambda each: abs(np.log(each.ratio)))
    others = list(dict.fromkeys(each.site for each in scales if each.site != scale.site))
    elsewhere = f", and some spreads are unusual at {listing(others, 3)}" * bool(others)
    count = f" ({len(scale.features):,} features)" * (len(scale.features) > 3)
    times = f"{max(scale.ratio, 1 / scale.ratio):,.0f} times {'wider' if scale.ratio > 1 else 'narrower'}"
    return (
        f"At {scale.site} the spread of {listing(scale.features, 3)}{count} is about {times}"
        f"{elsewhere}. Check for other units or wild values. f allows for this, but the classifier does "
        "so only with "
        "--harmonise."
    )


def _columns_that_keep_half(missing: np.ndarray) -> np.ndarray:
    """As many of the most complete columns as leave half of the rows complete: usually all.

    A few gaps in each of many features would otherwise leave no complete row.
    """
    order = np.argsort(missing.sum(axis=0), kind="stable")
    first_gap = np.where(missing.any(axis=1), missing[:, order].argmax(axis=1), len(order))
    return np.sort(order[: max(np.sort(first_gap)[len(first_gap) // 2], 1)])
