"""The tables of a multi-site analysis that can be saved as CSV."""

from collections.abc import Mapping, Sequence

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity
from mlhet.views.formats.csv import to_csv
from mlhet.views.report import Cell


def scores_csv(result: SiteHeterogeneity) -> str:
    """The held-out scores, in a form that `mlhet effect` reads with no options."""
    held = result.held_out
    subjects = [f"row {row + 1}" for row in held.rows.tolist()]
    if held.ids is not None:
        # Numbering may start again at each site or class, and `effect` would take that for repeats.
        distinct = len(set(held.ids) - {""}) == len(set(held.subjects))
        first_rows = dict(zip(held.subjects[::-1].tolist(), subjects[::-1], strict=True))
        subjects = [
            name if distinct else f"{name} ({first_rows[subject]})"
            for name, subject in zip(held.ids, held.subjects.tolist(), strict=True)
        ]
    columns = {
        "subject": subjects,
        "site": held.sites.tolist(),
        "label": held.labels.tolist(),
        "score": held.scores.tolist(),
    }
    if held.probabilities is not None:
        columns["probability"] = held.probabilities.tolist()
    for name, values in held.covariates.items():
        columns[f"covariate {name}" if name.casefold() in columns else name] = values.tolist()
    # mlhet knows its own CSV by the header. Without this column, a user's file could have the same one.
    columns["scored_by"] = [f"mlhet {result.model}"] * len(subjects)
    return _by_column(columns)


def weights_csv(result: SiteHeterogeneity) -> str:
    """A row for each feature and a column for each site, as `mlhet het estimate --weights` reads them."""
    if result.site_weights is None:
        raise InputError("Only a linear model has weights to save. Choose one with --model.", "--model")
    by_site = {
        f"weight {site.name}": row
        for site, row in zip(result.sites, result.site_weights.tolist(), strict=True)
    }
    return _by_column({"feature": result.audit.features, **by_site})


def features_csv(result: SiteHeterogeneity) -> str:
    """Every feature's verdict, with its effect and that effect's standard error at each site."""
    effects = result.measured.effects
    position = {name: j for j, name in enumerate(result.measured.names)}
    order = [position[feature.name] for feature in result.features]
    columns = {
        "feature" if key == "name" else key: [getattr(feature, key) for feature in result.features]
        for key in vars(result.features[0])
    }
    for site, values, variances in zip(result.compared, effects.values, effects.variances, strict=True):
        columns[f"d {site}"] = values[order].tolist()
        columns[f"se {site}"] = (variances[order] ** 0.5).tolist()
    return _by_column(columns)


def _by_column(columns: Mapping[str, Sequence[Cell]]) -> str:
    return to_csv(dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
