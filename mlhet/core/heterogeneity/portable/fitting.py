"""Train the model that `het sites` judges on all the subjects, to be taken elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.design import Design
from mlhet.core.data.encoding import encode_as
from mlhet.core.data.frames import as_table
from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.data.ranges import Ranges
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.data.sketch import Sketch
from mlhet.core.data.table import Table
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
    ModelTest,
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
from mlhet.core.heterogeneity.sites.models.testing import auc_at
from mlhet.core.heterogeneity.sites.models.transfer import Transfer
from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity
from mlhet.core.result import Account, Estimate, Result
from mlhet.core.work import Work, one_blas_thread, parallel_map

if TYPE_CHECKING:
    from pandas import DataFrame

USUAL_REPEATS = 3
"""How often the cross-validation at a single site is repeated."""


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
    if len(subjects.sizes) > 1:
        across = analyse_sites(subjects, modelling, seed, jobs, work)
        account = Account(across.understood, across.cautions, across.notes)
        held_out = ModelTest(
            across.new_site_auc, across.control_score, across.new_site_range, across.local_controls_gain
        )
    else:
        across, account = None, subjects.account
        held_out = _cross_validated(subjects, learner, modelling, seed, jobs, work)
    work.start("Training on all subjects", None)
    rows = np.concatenate(subjects.site_rows)
    (scorer,) = parallel_map(learner.fit, [rows], jobs=1, work=work)  # on a worker, so that Ctrl-C is heard
    assert isinstance(scorer, LinearScorer)
    scores = scorer.scores(learner.values, rows)
    if np.ptp(scores) == 0:
        raise InputError("The model gives every subject the same score, so there is nothing to take away.")

    used = set(subjects.audit.features)
    variables = [each for each in subjects.variables if used.intersection(each.column_names)]
    design = encode_as(variables, table).rows(subjects.rows[rows])
    means, sds, weights = _in_given_units(scorer, subjects, design, modelling.harmonise)
    ranges = Ranges.of(design).rounded()
    model = SiteModel(
        kind=chosen.name,
        label=subjects.audit.label,
        positive=subjects.audit.positive,
        negative=subjects.audit.negative,
        site_column=subjects.audit.site,
        sites=tuple(
            TrainingSite(name, cases, controls)
            for name, (controls, cases) in zip(subjects.site_names, subjects.counts.tolist(), strict=False)
        ),
        variables=ranges.spanned(variables),
        left_out=tuple(each.name for each in subjects.variables if not used.intersection(each.column_names)),
        had_gaps=bool(design.missing().any()),
        means=means,
        sds=sds,
        weights=weights,
        intercept=scorer.intercept,
        threshold=0.0,
        prior_log_odds=scorer.prior_log_odds,
        harmonise=modelling.harmonise,
        score_sd=float(scores.std()),
        held_out=held_out,
        ranges=ranges,
        sketch=Sketch.of(sketched(design.values, ranges)),
    )
    return ModelFit(model, across, modelling).with_account(account)


def _in_given_units(
    scorer: LinearScorer, subjects: SiteSubjects, design: Design, harmonise: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean, SD and weight for one SD. The learner saw the columns on a scale of its own."""
    position = {name: j for j, name in enumerate(design.column_names)}
    used = [position[name] for name in subjects.audit.features]
    (means, sds), weights = spread_of(design.values), np.zeros(len(position))
    if harmonise:
        weights[used] = scorer.weights
    else:
        means[used] = subjects.origin + subjects.unit * scorer.means
        weights[used] = scorer.weights / subjects.unit * sds[used]
    return means, sds, weights


def _refuse_few(subjects: SiteSubjects) -> None:
    controls, cases = subjects.counts.sum(axis=0)
    if min(controls, cases) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"A model needs at least {FEWEST_OF_A_CLASS} subjects of each class, since one of fewer says "
            f"little and could give them away. There are {cases:,} ({subjects.audit.positive}) and "
            f"{controls:,} ({subjects.audit.negative})."
        )


def _cross_validated(
    subjects: SiteSubjects, learner: Learner, modelling: Modelling, seed: int, jobs: int | None, work: Work
) -> ModelTest:
    """At the one site. The AUC's interval is as wide as that of a test set of as many subjects."""
    (rows,), rng = subjects.site_rows, np.random.default_rng(seed)
    transfer = Transfer(subjects, learner, modelling.folds, modelling.repeats or USUAL_REPEATS, rng)
    work.start("Cross-validating", None)
    parallel_map(lambda task: task(), transfer.pooling_tasks, jobs=jobs, work=work)
    scores = transfer.pooled_scores
    auc, each = transfer.validated(scores)[0].item(), [auc_at(subjects, rows, one) for one in scores]
    value, low, high = np.mean([(one.value, one.low, one.high) for one in each], axis=0).tolist()
    # The AUCs in `each` rank scores from different folds together, which biases them. Take only their width.
    limits = np.clip([auc + low - value, auc + high - value], 0, 1).tolist()
    return ModelTest(Estimate(auc, *limits), float(scores[:, ~subjects.is_case[rows]].mean()))
