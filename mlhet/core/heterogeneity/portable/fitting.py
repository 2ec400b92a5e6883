"""Train the model that `het sites` judges on all the subjects, to be taken elsewhere."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.encoding import encode_as
from mlhet.core.data.frames import as_table
from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.data.ranges import Ranges
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.data.sketch import Sketch
from mlhet.core.data.table import Table
from mlhet.core.effects.measures.auc import auc_of_classes
from mlhet.core.errors import InputError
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
from mlhet.core.heterogeneity.portable.model import (
    FEWEST_OF_A_CLASS,
    KINDS,
    SiteModel,
    TrainingSite,
    sketched,
    spread_of,
)
from mlhet.core.heterogeneity.sites.analysis import analyse_sites
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects, subjects_in
from mlhet.core.heterogeneity.sites.models.choice import built_in_model, harmonised
from mlhet.core.heterogeneity.sites.models.learner import Learner
from mlhet.core.heterogeneity.sites.models.linear import LinearScorer
from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity
from mlhet.core.result import Account, Estimate, Result
from mlhet.core.stats.folds import deal_folds, out_of_fold
from mlhet.core.work import Work, one_blas_thread, parallel_map

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class ModelFit(Result):
    model: SiteModel
    across_sites: SiteHeterogeneity | None
    """What `site_heterogeneity` gives, where there are several sites."""
    modelling: Modelling


@checked
def fit_model(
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
    harmonise: Harmonise = Modelling.harmonise,
    cost: Cost = None,
    folds: Folds = Modelling.folds,
    repeats: Repeats = Modelling.repeats,
    seed: Seed = 0,
    jobs: Jobs = None,
    work: Work | None = None,
) -> ModelFit:
    """Train a linear model on one site or many, for `save_model` and `apply_model`.

    The arguments are those of `site_heterogeneity`. Without a column of sites, all rows are one site.
    """
    columns, modelling = SiteColumns.among(locals()), Modelling.among(locals())
    return fit_table(as_table(data, na), columns, modelling, seed, jobs, work or Work())


@one_blas_thread()
def fit_table(
    table: Table, columns: SiteColumns, modelling: Modelling, seed: int, jobs: int | None, work: Work
) -> ModelFit:
    if modelling.model not in (None, *KINDS):
        raise InputError(
            f"A {modelling.model} cannot be saved: its leaves would hold single subjects. "
            "Choose lda, logistic or svm.",
            "--model",
        )
    subjects = subjects_in(table, columns, fewest_sites=1)
    _refuse_few(subjects)
    chosen = built_in_model(subjects, modelling, seed, work)
    learner = chosen.learner(
        harmonised(chosen.values, subjects.site) if modelling.harmonise else chosen.values
    )
    rows = np.concatenate(subjects.site_rows)
    if len(subjects.sizes) > 1:
        across = analyse_sites(subjects, modelling, seed, jobs, work)
        auc, reach = across.new_site_auc, across.new_site_range
        account = Account(across.understood, across.cautions, across.notes)
    else:
        across, account = None, subjects.account + Account(cautions=chosen.cautions)
        auc, reach = _cross_validated(subjects, learner, modelling, seed, jobs, work), Estimate(math.nan)
    work.start("Training on all subjects", None)
    (scorer,) = parallel_map(learner.fit, [rows], jobs=1, work=work)  # on a worker, so that Ctrl-C is heard
    assert isinstance(scorer, LinearScorer)

    used = set(subjects.audit.features)
    variables = [each for each in subjects.variables if used.intersection(each.column_names)]
    design = encode_as(variables, table).rows(subjects.rows[rows])
    means, sds = spread_of(design.values)
    # The learner saw the features on a scale of its own. A weight for each SD is the same on any scale.
    for_each_sd = scorer.weights * (1 if modelling.harmonise else spread_of(learner.values[rows])[1])
    weight_of = dict(zip(subjects.audit.features, for_each_sd.tolist(), strict=True))
    scores, ranges = scorer.scores(learner.values, rows), Ranges.of(design).rounded()
    if np.ptp(scores) == 0:
        raise InputError("The model gives every subject the same score, so there is nothing to take away.")
    model = SiteModel(
        kind=chosen.name,
        label=subjects.audit.label,
        positive=subjects.audit.positive,
        negative=subjects.audit.negative,
        sites=tuple(
            TrainingSite(name, cases, controls)
            for name, (controls, cases) in zip(subjects.site_names, subjects.sizes.tolist(), strict=False)
        ),
        variables=ranges.spanned(variables),
        left_out=tuple(each.name for each in subjects.variables if not used.intersection(each.column_names)),
        with_gaps=tuple(compress(design.names, design.missing().any(axis=0))),
        means=means,
        sds=sds,
        weights=np.array([weight_of.get(name, 0.0) for name in design.column_names]),
        intercept=scorer.intercept,
        threshold=0.0,
        prior_log_odds=scorer.prior_log_odds,
        harmonise=modelling.harmonise,
        score_sd=float(scores.std()),
        control_score=float(scores[~subjects.is_case[rows]].mean()),
        auc=replace(auc, se=None),
        new_site_range=reach,
        ranges=ranges,
        sketch=Sketch.of(sketched(design.values, ranges)),
    )
    return ModelFit(model, across, modelling).with_account(account)


def _refuse_few(subjects: SiteSubjects) -> None:
    controls, cases = subjects.sizes.sum(axis=0)
    if min(controls, cases) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"A model needs at least {FEWEST_OF_A_CLASS} subjects of each class, since one of fewer says "
            f"little and could give them away. There are {cases:,} ({subjects.audit.positive}) and "
            f"{controls:,} ({subjects.audit.negative})."
        )


def _cross_validated(
    subjects: SiteSubjects, learner: Learner, modelling: Modelling, seed: int, jobs: int | None, work: Work
) -> Estimate:
    """The AUC at the one site, and its limits: their means over the repeats."""
    (rows,), rng = subjects.site_rows, np.random.default_rng(seed)
    is_case, aucs = subjects.is_case[rows], []
    work.start("Cross-validating", modelling.folds * modelling.repeats)

    def held_out(training: np.ndarray, held: np.ndarray) -> np.ndarray:
        scores = learner.fit(rows[training]).scores(learner.values, rows[held])
        work.advance()
        return scores

    for _ in range(modelling.repeats):
        fold = deal_folds(is_case, modelling.folds, rng)
        scores = out_of_fold(fold, held_out, partial(parallel_map, jobs=jobs, work=work))
        auc = auc_of_classes(scores[is_case], scores[~is_case])
        aucs.append((auc.value, auc.low, auc.high))
    return Estimate(*np.mean(aucs, axis=0).tolist())
