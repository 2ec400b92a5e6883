"""The report of `mlhet het fit`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlhet.core.errors import listing
from mlhet.core.heterogeneity.portable.fitting import USUAL_REPEATS, ModelFit
from mlhet.core.heterogeneity.portable.model import KINDS, SiteModel
from mlhet.views.effects.wording import range_text, with_range
from mlhet.views.heterogeneity import sites
from mlhet.views.heterogeneity.portable.wording import model_data, trained_on
from mlhet.views.report import Cell, Report, ReportTable, Section, StandsFor

_WEIGHTS_PRINTED = 12

GLOSSARY = {
    "Weight": (
        "What one SD more of this feature adds to the score, with the others fixed. It does not show a cause."
    ),
    "Mean": "The mean in the training data. It stands in for a missing value.",
    "SD": "The standard deviation in the training data.",
}


def report(result: ModelFit) -> Report:
    model = result.model
    base = sites.report(result.across_sites) if result.across_sites else _of_one_site(result)
    final = f"The final {KINDS[model.kind]} was trained on all the subjects."
    return replace(
        base,
        verdict=" ".join(_verdict(result)),
        cautions=result.cautions,
        sections=[
            Section("Model", lambda: [_weights(model)]),
            *base.sections[:1],
            *(replace(section, is_detail=True) for section in base.sections[1:]),
        ],
        notes=result.notes,
        data={**base.data, "fitted": model_data(model) | {"weights": list(_records(model))}},
        records=lambda: _records(model),
        methods=f"{base.methods} {final}",
        glossary={**base.glossary, **GLOSSARY},
    )


def _of_one_site(result: ModelFit) -> Report:
    model, modelling = result.model, result.modelling
    (cases, controls), repeats = model.sizes, modelling.repeats or USUAL_REPEATS
    return Report(
        understood=f"{model.label}: {model.positive} ({cases:,}) against {model.negative} ({controls:,})",
        verdict="",
        data={
            "auc": model.held_out.auc,
            "label": model.label,
            "positive": model.positive,
            "negative": model.negative,
        },
        methods=(
            f"The classifier was a {KINDS[model.kind]} with a ridge penalty, on standardised features with "
            "missing values at the mean, and with the classes weighted equally. Its AUC was estimated by "
            f"{modelling.folds}-fold cross-validation, averaged over {repeats} repeats."
        ),
    )


def _verdict(result: ModelFit) -> Iterator[str]:
    model, auc = result.model, result.model.held_out.auc
    yield f"A {trained_on(model)}."
    if len(model.sites) == 1:
        yield f"Cross-validated there, its AUC is {with_range(auc)}."
        yield "One site cannot tell how it does elsewhere, which is usually less well."
    elif expected := range_text(model.held_out.new_site_range):
        yield f"Held-out sites gave an AUC of {with_range(auc)}; expect {expected} at a new one."
    else:
        yield f"Each site's model gave the other an AUC of {with_range(auc)} on average."
        yield "Two sites give no range for a new one."
    if not auc.low > 0.5:
        yield "It is not shown to be better than chance."
    if result.across_sites and result.across_sites.threshold_fails_at:
        yield f"Its threshold failed at {listing(result.across_sites.threshold_fails_at, 3)}."


def _weights(model: SiteModel) -> ReportTable:
    order = np.argsort(-np.abs(model.weights), kind="stable").tolist()
    features = [each.name for each in model.variables for _ in each.column_names]
    return ReportTable(
        "The largest weights",
        ["Feature", "Weight", "Mean", "SD"],
        [[model.columns[j], model.weights[j], model.means[j], model.sds[j]] for j in order],
        most_printed=_WEIGHTS_PRINTED,
        stands_for=[StandsFor(features[j]) for j in order],
        caption=f"A weight is for one SD of its feature; a positive one points to {model.positive}.",
    )


def _records(model: SiteModel) -> Iterator[dict[str, Cell]]:
    for row in zip(
        model.columns, model.weights.tolist(), model.means.tolist(), model.sds.tolist(), strict=True
    ):
        yield dict(zip(("feature", "weight", "training_mean", "training_sd"), row, strict=True))
