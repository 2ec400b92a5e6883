"""Heterogeneity measured in one table of subjects from several sites."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlhet.core.data.options import checked
from mlhet.core.effects.measures.auc import auc_of_classes
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.model.pilot import Pilot
from mlhet.core.heterogeneity.model.planner import Plan, plan_study
from mlhet.core.heterogeneity.options import Cost, Folds, Repeats
from mlhet.core.heterogeneity.sites.agreement import LEAST_SNR, Agreement
from mlhet.core.heterogeneity.sites.features import FeatureAgreement
from mlhet.core.heterogeneity.sites.forecast import pilot_of
from mlhet.core.heterogeneity.sites.measurement import Measured, measure
from mlhet.core.heterogeneity.sites.subjects import Audit, Subjects, prepare_subjects
from mlhet.core.heterogeneity.sites.transfer import Transfer, all_but, rates, transfer_of
from mlhet.core.result import Estimate, Result
from mlhet.core.stats.intervals import logit_limits
from mlhet.core.work import Work, allowed_cores, parallel_map


@dataclass(frozen=True)
class Site:
    """One site. From `auc` on, the figures are those of a model trained on the other sites."""

    name: str
    strength: float
    """The squared length of its pattern, free of noise."""
    own_auc: float
    """Of its own model, cross-validated."""
    pooled_auc: float
    """Of the model of all sites, cross-validated."""
    auc: Estimate
    sensitivity: float
    specificity: float
    frozen_accuracy: float
    recentred_accuracy: float


@dataclass(frozen=True)
class Performance:
    """Scored within each site and averaged. Accuracies are balanced."""

    auc: float
    frozen_accuracy: float
    recentred_accuracy: float = math.nan


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """Each subject's score from a model that never saw the subject's site, in the table's order."""

    rows: np.ndarray
    ids: np.ndarray | None
    sites: np.ndarray
    labels: np.ndarray
    """1 for the positive class, else 0."""
    scores: np.ndarray


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SiteHeterogeneity(Result):
    audit: Audit
    agreement: Agreement
    """Its arrays follow `compared`."""
    compared: tuple[str, ...]
    """The sites with enough complete rows to take part in f."""
    n_complete: int
    features: tuple[FeatureAgreement, ...]
    sites: tuple[Site, ...]
    transfer: np.ndarray
    """AUC by training site and test site, in the order of `sites`."""
    own_site: Performance
    pooled: Performance
    new_site: Performance
    new_site_auc: Estimate
    pilot: Pilot
    held_out: HeldOutScores
    preparation_notes: tuple[str, ...]
    """Those of the notes that say which rows and features were used."""

    @property
    def f(self) -> Estimate:
        """Its value is NaN where the data cannot tell; the interval holds even then."""
        return self.agreement.f

    @property
    def d(self) -> float:
        return self.pilot.d

    @property
    def homogeneity_p(self) -> float:
        return self.agreement.homogeneity_p


@checked
def site_heterogeneity(
    data: Any,
    label: Any = None,
    site: Any = None,
    *,
    features: Collection[str] | None = None,
    exclude: Collection[str] = (),
    categorical: Collection[str] = (),
    positive: object = None,
    id: Any = None,
    cost: Cost = None,
    folds: Folds = 5,
    repeats: Repeats = 3,
    seed: int = 0,
    jobs: int | None = None,
    work: Work | None = None,
) -> SiteHeterogeneity:
    """Measure f, and how classifiers carry from site to site.

    `data` is a data frame or an array with a row for each subject, or prepared `Subjects`. `label`,
    `site` and `id` are each a column's name or an array. Without `features`, every other column is
    one, apart from those in `exclude`, identifiers and free text. `categorical` names columns of
    numbers that are codes. `cost` is the SVM's C on standardised features, by default one over their
    number. Cross-validation has `folds` folds and is done `repeats` times.
    """
    work = work or Work()
    allowed_cores(jobs)
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.", "--seed")
    work.start("Measuring f", None)
    subjects = data
    if not isinstance(data, Subjects):
        subjects = prepare_subjects(
            data,
            label,
            site,
            features=features,
            exclude=exclude,
            categorical=categorical,
            positive=positive,
            id=id,
        )
    # On a worker, so that Ctrl-C is heard at once and rounding does not depend on the number of cores.
    (measured,) = parallel_map(lambda s: measure(s, work), [subjects], jobs=1, work=work)
    transfer = transfer_of(subjects, cost=cost, folds=folds, repeats=repeats, seed=seed, jobs=jobs, work=work)

    weights, agreement = subjects.weights, measured.agreement
    sites = tuple(_sites(subjects, measured, transfer))

    def mean(values: Any) -> float:
        return float(np.average(values, weights=weights))

    new_site_auc = _mean_auc([site.auc for site in sites], weights, agreement.noise_share)
    preparation = (*subjects.notes, *measured.notes)
    return SiteHeterogeneity(
        audit=subjects.audit,
        agreement=agreement,
        compared=measured.sites,
        n_complete=measured.n_rows,
        features=measured.features,
        sites=sites,
        transfer=transfer.matrix,
        own_site=Performance(mean(transfer.own.auc), mean(transfer.own.balanced_accuracy)),
        pooled=Performance(mean(transfer.pooled.auc), mean(transfer.pooled.balanced_accuracy)),
        new_site=Performance(
            new_site_auc.value,
            mean([site.frozen_accuracy for site in sites]),
            mean([site.recentred_accuracy for site in sites]),
        ),
        new_site_auc=new_site_auc,
        pilot=pilot_of(agreement, weights, transfer),
        held_out=_held_out(subjects, transfer),
        preparation_notes=preparation,
        notes=(*preparation, *_cautions(agreement)),
    )


def plan_from_subjects(subjects: Subjects, *, seed: int, jobs: int | None, work: Work, **typed: Any) -> Plan:
    """`plan_study` with these subjects as its pilot. `typed` holds its options."""
    # A plan uses none of the cross-validation within sites, so that gets the least.
    pilot = site_heterogeneity(subjects, folds=2, repeats=1, seed=seed, jobs=jobs, work=work)
    return plan_study(pilot, **typed)


def _sites(subjects: Subjects, measured: Measured, transfer: Transfer) -> Iterator[Site]:
    strengths = dict(zip(measured.sites, measured.agreement.strengths.tolist(), strict=True))
    cells = np.split(transfer.scores, np.cumsum(subjects.sizes))
    count = len(subjects.sizes)
    for k, name in enumerate(subjects.site_names[:count]):
        controls, cases = cells[2 * k : 2 * k + 2]
        sensitivity, specificity = rates(controls, cases, 0)
        yield Site(
            name=name,
            strength=strengths.get(name, math.nan),
            own_auc=float(transfer.own.auc[k]),
            pooled_auc=float(transfer.pooled.auc[k]),
            auc=auc_of_classes(cases, controls),
            sensitivity=sensitivity,
            specificity=specificity,
            frozen_accuracy=(sensitivity + specificity) / 2,
            recentred_accuracy=float(transfer.trials[all_but(k, count)].recentred[k]),
        )


def _mean_auc(aucs: list[Estimate], weights: np.ndarray, noise_share: float) -> Estimate:
    """The held-out AUCs are not independent: each site trains the models that test the others.

    That doubles the part of their variance that is noise times noise, which is all of it at chance.
    """
    shares = weights / weights.sum()
    value = min(float(shares @ [auc.value for auc in aucs]), 1.0)
    scale = math.sqrt((1 + 3 * noise_share) / (1 + noise_share))
    se = scale * math.hypot(*(shares * [auc.se for auc in aucs]))
    if se > 0:
        return Estimate(value, *logit_limits(value, se), se)
    # Perfect separation or constant scores at every site: only the sites' own limits have any width.
    below = math.hypot(*(shares * [auc.value - auc.low for auc in aucs]))
    above = math.hypot(*(shares * [auc.high - auc.value for auc in aucs]))
    return Estimate(value, value - below, min(value + above, 1.0), se)


def _held_out(subjects: Subjects, transfer: Transfer) -> HeldOutScores:
    order = np.argsort(subjects.rows)
    return HeldOutScores(
        rows=subjects.rows[order],
        ids=None if subjects.ids is None else subjects.ids[order],
        sites=np.array(subjects.site_names, dtype=object)[subjects.site[order]],
        labels=subjects.is_case[order].astype(int),
        scores=transfer.scores[order],
    )


def _cautions(agreement: Agreement) -> Iterator[str]:
    if math.isnan(agreement.f.value):
        yield (
            f"f has no value, only an interval: the sites' own patterns stand {agreement.snr:z.1f} "
            f"standard errors above noise, and it takes {LEAST_SNR:g}."
        )
    elif np.isnan(agreement.cosines).any():
        yield "An angle is undefined where a site's own pattern is lost in noise."
