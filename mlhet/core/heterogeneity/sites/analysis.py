"""Heterogeneity measured in one table of subjects from several sites."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.design import Design
from mlhet.core.data.frames import as_table
from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.effects.measures.pooling import pool_aucs
from mlhet.core.errors import InputError, flag_of
from mlhet.core.heterogeneity.options import (
    Categorical,
    Cost,
    Covariates,
    Exclude,
    Features,
    Folds,
    Harmonise,
    Model,
    Modelling,
    Repeats,
    SiteColumns,
)
from mlhet.core.heterogeneity.sites.cautions import cautions_for_plans, cautions_on, notes_on
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects, subjects_in
from mlhet.core.heterogeneity.sites.models import threshold
from mlhet.core.heterogeneity.sites.models.choice import ChosenModel, built_in_model, harmonised, users_model
from mlhet.core.heterogeneity.sites.models.covariates import adjusted_aucs, balance_of, covariates_aucs
from mlhet.core.heterogeneity.sites.models.estimator import check_estimator
from mlhet.core.heterogeneity.sites.models.kept import share_kept
from mlhet.core.heterogeneity.sites.models.learning_curve import LearningCurve
from mlhet.core.heterogeneity.sites.models.new_site import case_mix_aucs, held_out_aucs, mean_auc, odd_site
from mlhet.core.heterogeneity.sites.models.testing import auc_at
from mlhet.core.heterogeneity.sites.models.transfer import Transfer
from mlhet.core.heterogeneity.sites.patterns.measurement import Measured, measure
from mlhet.core.heterogeneity.sites.pilot import pilot_of
from mlhet.core.heterogeneity.sites.result import HeldOutScores, Performance, Site, SiteHeterogeneity
from mlhet.core.result import Account, Estimate
from mlhet.core.stats.standardising import standardise
from mlhet.core.work import Work, one_blas_thread, parallel_map

if TYPE_CHECKING:
    from pandas import DataFrame
    from sklearn.base import BaseEstimator

_ENOUGH_FOR_ONE_REPEAT = 20_000
"""With this many rows, the cross-validation need not be repeated."""


@checked
def site_heterogeneity(
    data: "ArrayLike | Mapping[str, ArrayLike] | DataFrame",
    label: str | ArrayLike | None = None,
    site: str | ArrayLike | None = None,
    *,
    features: Features = None,
    exclude: Exclude = None,
    covariates: Covariates = None,
    categorical: Categorical = None,
    positive: Positive = None,
    negative: Negative = None,
    id: str | ArrayLike | None = None,
    na: Na = (),
    model: Model = None,
    estimator: "BaseEstimator | None" = None,
    harmonise: Harmonise = Modelling.harmonise,
    cost: Cost = None,
    folds: Folds = Modelling.folds,
    repeats: Repeats = Modelling.repeats,
    seed: Seed = 0,
    jobs: Jobs = None,
    work: Work | None = None,
) -> SiteHeterogeneity:
    """Measure f, and how a classifier carries from site to site.

    `data` is a data frame or an array with a row for each subject. `label`, `site` and `id` are each a
    column's name or an array. Without `features`, every other column is one, apart from those in
    `exclude`, identifiers and free text. f is adjusted for `covariates`: by default the columns named age,
    sex or gender, and with "none" for nothing. `categorical` names columns of numbers that are codes.

    The classifier is `model`, or your own scikit-learn `estimator`, which is cloned and fitted inside each
    fold on the features as they are given. `harmonise` first standardises each site by its own rows.
    """
    columns, modelling = SiteColumns.among(locals()), Modelling.among(locals())
    if estimator is not None:
        check_estimator(estimator)
        for name in {"model", "cost"} & modelling.changed().keys():
            raise InputError(f"{flag_of(name)} does not go with --estimator.", flag_of(name))
    subjects = subjects_in(as_table(data, na), columns, as_given=estimator is not None)
    own = None if estimator is None else users_model(subjects, estimator, data, seed)
    return analyse_sites(subjects, modelling, seed, jobs, work or Work(), own)


@one_blas_thread()
def analyse_sites(
    subjects: SiteSubjects,
    modelling: Modelling,
    seed: int,
    jobs: int | None,
    work: Work,
    model: ChosenModel | None = None,
) -> SiteHeterogeneity:
    model = model or built_in_model(subjects, modelling, seed, work)
    weights, counts, rng = subjects.weights, subjects.counts, np.random.default_rng(seed)
    values, unharmonised = model.values, None
    if modelling.harmonise:
        work.start("Testing without harmonising", len(weights))
        unharmonised = mean_auc(subjects, held_out_aucs(subjects, model.learner(values), jobs, work), weights)
        values = harmonised(values, subjects.site)

    is_slow = model.name == "forest" or len(values) > _ENOUGH_FOR_ONE_REPEAT
    repeats, learner = modelling.repeats or (1 if is_slow else 3), model.learner(values)
    transfer = Transfer(subjects, learner, modelling.folds, repeats, rng)
    curve = LearningCurve(subjects, learner, 2 * repeats, rng)
    tasks = [*transfer.tasks, *curve.tasks]
    measured = _run_beside(lambda: measure(subjects, work, harmonise=modelling.harmonise), tasks, jobs, work)

    aucs = [auc_at(subjects, rows, transfer.scores[rows]) for rows in subjects.site_rows]
    adjusted = adjusted_aucs(subjects, model, values, jobs, work) if subjects.audit.covariates else {}
    alone = covariates_aucs(subjects, jobs, work) if subjects.audit.covariates else None
    # The three AUCs that are compared are means over the same sites: those that could be adjusted.
    among = {k: information for k, (_, information) in adjusted.items()} or dict(enumerate(weights))

    def compared(each: Mapping[int, Estimate]) -> Estimate:
        return mean_auc(subjects, [each[k] for k in among], np.array(list(among.values())))

    def mean(figures: ArrayLike) -> float:
        return float(np.average(np.asarray(figures), weights=weights))

    by_class = [
        np.split(transfer.scores[rows], size[:1])
        for rows, size in zip(subjects.site_rows, subjects.sizes, strict=True)
    ]
    own, pooled = transfer.validated(transfer.own_scores), transfer.validated(transfer.pooled_scores)
    adjusted_by_site = {k: auc for k, (auc, _) in adjusted.items()}
    sites = tuple(_sites(subjects, transfer, by_class, aucs, adjusted_by_site, own[0], pooled[0]))
    rates = np.array([(site.specificity, site.sensitivity) for site in sites])
    new_site_auc, odd = mean_auc(subjects, aucs, weights), odd_site(aucs, counts)
    points = tuple(curve.points(transfer, np.array([auc.value for auc in aucs])))
    result = SiteHeterogeneity(
        audit=subjects.audit,
        model=model.name,
        modelling=modelling,
        measured=measured,
        sites=sites,
        transfer=np.where(np.eye(len(sites)), own[0], transfer.alone),
        site_weights=_in_sds(transfer.site_weights, subjects, values),
        own_site=Performance(*map(mean, own)),
        pooled=Performance(*map(mean, pooled)),
        new_site=Performance(
            new_site_auc.value,
            mean([site.frozen_accuracy for site in sites]),
            mean([site.recentred_accuracy for site in sites]),
        ),
        new_site_auc=new_site_auc,
        spread=pool_aucs(
            (auc, cases, controls) for auc, (controls, cases) in zip(aucs, counts.tolist(), strict=True)
        ),
        kept=share_kept(own[0], transfer.elsewhere, weights),
        sensitivity_range=threshold.rate_range(rates[:, 1], counts[:, 1]),
        specificity_range=threshold.rate_range(rates[:, 0], counts[:, 0]),
        # Where the scores do not tell the classes apart, it is not the threshold that is at fault.
        threshold_fails_at=tuple(
            sites[k].name for k in threshold.failing_sites(rates, counts) if aucs[k].low > 0.5
        ),
        odd_site=None if odd is None else sites[odd].name,
        local_controls_gain=threshold.gain_from_local_controls(by_class, weights, rng),
        control_score=mean([controls.mean() for controls, _ in by_class]),
        covariates_auc=compared(dict(enumerate(alone))) if alone else None,
        adjusted_auc=compared(adjusted_by_site) if adjusted else None,
        unadjusted_auc=compared(dict(enumerate(aucs))) if adjusted else None,
        unharmonised_auc=unharmonised,
        balance=tuple(balance_of(subjects)),
        pilot=pilot_of(points, aucs, weights, new_site_auc, measured),
        held_out=_held_out(subjects, transfer),
    )
    account = subjects.account + measured.account + Account(cautions=tuple(cautions_on(result)))
    for_plans = account + result.pilot.account + Account(cautions=tuple(cautions_for_plans(result)))
    result = replace(result, pilot=replace(result.pilot, account=for_plans), notes=tuple(notes_on(result)))
    return result.with_account(account)


def _run_beside(
    measure: Callable[[], Measured], tasks: list[Callable[[], None]], jobs: int | None, work: Work
) -> Measured:
    """Measuring f takes one core, so the models are fitted on the others meanwhile."""

    def run(task: Callable[[], Any]) -> Any:
        found = task()
        work.advance()
        return found

    work.start("Measuring f, and testing models", 1 + len(tasks))
    return parallel_map(run, [measure, *tasks], jobs=jobs, work=work)[0]


def _sites(
    subjects: SiteSubjects,
    transfer: Transfer,
    by_class: list[list[np.ndarray]],
    aucs: list[Estimate],
    adjusted: dict[int, Estimate],
    own: np.ndarray,
    pooled: np.ndarray,
) -> Iterator[Site]:
    weights, case_mix = subjects.weights, case_mix_aucs(subjects, transfer.scores)
    for k, (controls, cases) in enumerate(by_class):
        sensitivity, specificity = threshold.rates(controls, cases, 0)
        midway = (controls.mean() + cases.mean()) / 2
        yield Site(
            name=subjects.site_names[k],
            n_positive=len(cases),
            n_negative=len(controls),
            weight=float(weights[k] / weights.sum()),
            own_auc=float(own[k]),
            elsewhere_auc=float(np.average(np.delete(transfer.alone[k], k), weights=np.delete(weights, k))),
            pooled_auc=float(pooled[k]),
            auc=aucs[k],
            case_mix_auc=case_mix[k],
            adjusted_auc=adjusted.get(k),
            sensitivity=sensitivity,
            specificity=specificity,
            frozen_accuracy=(sensitivity + specificity) / 2,
            recentred_accuracy=sum(threshold.rates(controls, cases, midway)) / 2,
        )


def _in_sds(weights: dict[int, np.ndarray], subjects: SiteSubjects, values: np.ndarray) -> np.ndarray | None:
    """Each site's weights for features in that site's own SDs."""
    if len(weights) < len(subjects.sizes):
        return None
    sds = np.array([standardise(values[rows]).scale for rows in subjects.site_rows])
    return np.array([weights[k] for k in range(len(sds))]) * np.where(np.isfinite(sds), sds, 0)


def _held_out(subjects: SiteSubjects, transfer: Transfer) -> HeldOutScores:
    order = np.argsort(subjects.rows)
    return HeldOutScores(
        rows=subjects.rows[order],
        ids=None if subjects.ids is None else subjects.ids[order],
        subjects=order if subjects.subject is None else subjects.subject[order],
        sites=np.array(subjects.site_names, dtype=object)[subjects.site[order]],
        labels=subjects.is_case[order].astype(int),
        scores=transfer.scores[order],
        probabilities=None if np.isnan(transfer.probabilities).all() else transfer.probabilities[order],
        covariates=dict(_decoded(subjects.covariates.rows(order))),
    )


def _decoded(design: Design) -> Iterator[tuple[str, np.ndarray]]:
    for j, variable in enumerate(design.variables):
        block = design.values[:, design.columns([j])]
        if variable.levels is None:
            yield variable.name, block[:, 0]
        else:
            position = np.nan_to_num(block @ np.arange(1, block.shape[1] + 1), nan=-1).astype(int)
            yield variable.name, np.array([*variable.levels, None], dtype=object)[position]
