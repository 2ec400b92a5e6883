"""Heterogeneity measured in one table of subjects from several sites."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.design import Design
from mlhet.core.data.frames import as_table
from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.effects.measures.auc import auc_of_classes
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
from mlhet.core.heterogeneity.sites.forecast import pilot_of
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects, subjects_in
from mlhet.core.heterogeneity.sites.models.choice import ChosenModel, built_in_model, harmonised, users_model
from mlhet.core.heterogeneity.sites.models.covariates import adjusted_aucs, balance_of, covariates_auc
from mlhet.core.heterogeneity.sites.models.linear import standardise
from mlhet.core.heterogeneity.sites.models.new_site import (
    case_mix_aucs,
    case_mix_share,
    held_out_aucs,
    mean_auc,
)
from mlhet.core.heterogeneity.sites.models.scikit import check_estimator
from mlhet.core.heterogeneity.sites.models.transfer import Transfer, all_but, rates, transfer_of
from mlhet.core.heterogeneity.sites.patterns.measurement import Measured, measure
from mlhet.core.heterogeneity.sites.result import HeldOutScores, Performance, Site, SiteHeterogeneity
from mlhet.core.result import Account, Estimate
from mlhet.core.work import Work, one_blas_thread, parallel_map

if TYPE_CHECKING:
    from pandas import DataFrame
    from sklearn.base import BaseEstimator

_LEVEL = 0.05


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
    own = None if estimator is None else users_model(subjects, estimator, data)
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
    work.start("Measuring f", None)
    # On a worker, so that Ctrl-C is heard at once.
    (measured,) = parallel_map(lambda each: measure(each, work), [subjects], jobs=1, work=work)
    weights, noise_share = subjects.weights, measured.comparison.means.agreement.noise_share

    values, unharmonised = model.values, None
    if modelling.harmonise:
        work.start("Testing without harmonising", len(weights))
        unharmonised = mean_auc(
            held_out_aucs(subjects, model.learner(values), jobs, work), weights, noise_share
        )
        values = harmonised(values, subjects.site)
    transfer = transfer_of(subjects, model.learner(values), modelling, seed, jobs, work)
    adjusted, alone, adjusted_mean = {}, None, None
    if subjects.audit.covariates:
        alone = covariates_auc(subjects, jobs, work)
        adjusted = adjusted_aucs(subjects, model, values, jobs, work)
    if adjusted:
        aucs, informations = zip(*adjusted.values(), strict=True)
        adjusted_mean = mean_auc(aucs, np.array(informations), noise_share)
    sites = tuple(_sites(subjects, measured, transfer, {k: auc for k, (auc, _) in adjusted.items()}))

    def mean(figures: ArrayLike) -> float:
        return float(np.average(np.asarray(figures), weights=weights))

    new_site_auc = mean_auc([site.auc for site in sites], weights, noise_share)
    spread = pool_aucs((site.auc, site.n_positive, site.n_negative) for site in sites)
    share = math.nan
    if spread and spread.homogeneity_p < _LEVEL:
        share = case_mix_share([site.auc for site in sites], [site.case_mix_auc for site in sites])
    result = SiteHeterogeneity(
        audit=subjects.audit,
        model=model.name,
        modelling=modelling,
        measured=measured,
        sites=sites,
        transfer=transfer.matrix,
        site_weights=_in_sds(transfer.site_weights, subjects, values),
        own_site=Performance(mean(transfer.own.auc), mean(transfer.own.balanced_accuracy)),
        pooled=Performance(mean(transfer.pooled.auc), mean(transfer.pooled.balanced_accuracy)),
        new_site=Performance(
            new_site_auc.value,
            mean([site.frozen_accuracy for site in sites]),
            mean([site.recentred_accuracy for site in sites]),
        ),
        new_site_auc=new_site_auc,
        spread=spread,
        case_mix_share=share,
        covariates_auc=alone,
        adjusted_auc=adjusted_mean,
        unharmonised_auc=unharmonised,
        balance=tuple(balance_of(subjects)),
        pilot=pilot_of(measured.comparison, weights, transfer),
        held_out=_held_out(subjects, transfer),
    )
    account = subjects.account + measured.account + Account(cautions=(*model.cautions, *cautions_on(result)))
    for_plans = account + result.pilot.account + Account(cautions=tuple(cautions_for_plans(result)))
    result = replace(result, pilot=replace(result.pilot, account=for_plans), notes=tuple(notes_on(result)))
    return result.with_account(account)


def _sites(
    subjects: SiteSubjects, measured: Measured, transfer: Transfer, adjusted: dict[int, Estimate]
) -> Iterator[Site]:
    agreement, weights = measured.comparison.agreement, subjects.weights
    strengths = dict(zip(measured.sites, agreement.strengths.tolist(), strict=True))
    site_f = {name: agreement.site_f(k) for k, name in enumerate(measured.sites)}
    case_mix = case_mix_aucs(subjects, transfer.scores)
    for k, rows in enumerate(subjects.site_rows):
        name, others = subjects.site_names[k], list(all_but(k, len(weights)))
        controls, cases = np.split(transfer.scores[rows], subjects.sizes[k, :1])
        sensitivity, specificity = rates(controls, cases, 0)
        yield Site(
            name=name,
            n_positive=len(cases),
            n_negative=len(controls),
            weight=float(weights[k] / weights.sum()),
            f=site_f.get(name, Estimate(math.nan)),
            strength=strengths.get(name, math.nan),
            own_auc=float(transfer.own.auc[k]),
            elsewhere_auc=float(np.average(transfer.tests[k,].auc[others], weights=weights[others])),
            pooled_auc=float(transfer.pooled.auc[k]),
            auc=auc_of_classes(cases, controls),
            case_mix_auc=case_mix[k],
            adjusted_auc=adjusted.get(k),
            sensitivity=sensitivity,
            specificity=specificity,
            frozen_accuracy=(sensitivity + specificity) / 2,
            recentred_accuracy=float(transfer.tests[tuple(others)].recentred[k]),
        )


def _in_sds(weights: np.ndarray | None, subjects: SiteSubjects, values: np.ndarray) -> np.ndarray | None:
    """Each site's weights for features in that site's own SDs."""
    if weights is None:
        return None
    scales = np.array([standardise(values[rows])[1] for rows in subjects.site_rows])
    return np.divide(weights, scales, out=np.zeros_like(weights), where=scales > 0)


def _held_out(subjects: SiteSubjects, transfer: Transfer) -> HeldOutScores:
    order = np.argsort(subjects.rows)
    return HeldOutScores(
        rows=subjects.rows[order],
        ids=None if subjects.ids is None else subjects.ids[order],
        sites=np.array(subjects.site_names, dtype=object)[subjects.site[order]],
        labels=subjects.is_case[order].astype(int),
        scores=transfer.scores[order],
        probabilities=None if transfer.probabilities is None else transfer.probabilities[order],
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
