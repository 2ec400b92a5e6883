"""Saved site models: JSON with a format version. docs/sharing-models.md describes the format."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.data.fields import numbers, require
from mlhet.core.data.options import user_path
from mlhet.core.data.ranges import Ranges
from mlhet.core.data.sketch import Sketch
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.portable.model import KINDS, ModelTest, SiteModel, TrainingSite
from mlhet.core.result import Estimate
from mlhet.files.saved import document_in, variable_fields, variable_of
from mlhet.files.write import write_whole
from mlhet.version import __version__

FORMAT = "mlhet site model"
FORMAT_VERSION = 1
MAX_BYTES = 500_000_000

_ARRAYS = ("means", "sds", "weights")
_NUMBERS = ("intercept", "threshold", "score_sd")
_ESTIMATES = ("auc", "new_site_range", "local_controls_gain")


def save_model(model: object, path: Path | str, *, force: bool = False) -> None:
    """Save a model, or that of a result of `fit_model`.

    An earlier model is replaced, and any other file only with `force`.
    """
    model = getattr(model, "model", model)
    if not isinstance(model, SiteModel):
        raise InputError("There is no model to save. Give the result of fit_model.", "--save")
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"mlhet {__version__}",
        "kind": model.kind,
        "label": {"name": model.label, "positive": model.positive, "negative": model.negative},
        "site_column": model.site_column,
        "trained_on": [site._asdict() for site in model.sites],
        **{key: _limits(getattr(model.held_out, key)) for key in _ESTIMATES},
        "control_score": model.held_out.control_score,
        "harmonise": model.harmonise,
        **{key: getattr(model, key) for key in _NUMBERS},
        "prior_log_odds": _or_null(model.prior_log_odds),
        "features": list(map(variable_fields, model.variables)),
        "left_out": model.left_out,
        "had_gaps": model.had_gaps,
        "columns": model.columns,
        **{key: getattr(model, key).tolist() for key in _ARRAYS},
        "ranges": model.ranges.fields(),
        "sketch": model.sketch.fields(),
    }
    # A line for each key, so that whoever must approve the file can see at a glance what it holds.
    lines = (f' "{key}": {json.dumps(value, allow_nan=False)}' for key, value in document.items())
    write_whole(user_path(path), "{\n" + ",\n".join(lines) + "\n}\n", force=force)


def load_model(path: Path | str) -> SiteModel:
    """Read a model that `save_model` or `mlhet het fit --save` wrote."""
    document = document_in(path, "model", MAX_BYTES)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved site model. `mlhet het fit` writes one with --save.")
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} is a model of format {version}, and this mlhet reads up to {FORMAT_VERSION}. "
            "Upgrade mlhet."
        )
    try:
        require(version == FORMAT_VERSION, "format_version")
        return _model_of(document)
    except KeyError as error:
        raise InputError(f"The model {path} is damaged: it has no {error}.") from None
    except (TypeError, ValueError, OverflowError, AttributeError) as error:
        cause = error.message if isinstance(error, InputError) else "a field has the wrong type"
        raise InputError(f"The model {path} is damaged: {cause}.") from None


def _model_of(document: dict[str, Any]) -> SiteModel:
    layout = Design(np.empty((0, 0)), tuple(map(variable_of, document["features"])))
    require(0 < len(set(layout.names)) == len(layout.names), "features")
    require(document["columns"] == list(layout.column_names), "columns")
    require(document["kind"] in KINDS, "kind")
    for key in ("harmonise", "had_gaps"):
        require(isinstance(document[key], bool), key)
    left_out = document["left_out"]
    require(isinstance(left_out, list) and all(isinstance(name, str) for name in left_out), "left_out")
    label = [document["label"][key] for key in ("name", "positive", "negative")]
    require(all(isinstance(each, str) for each in label) and label[1] != label[2], "label")
    require(isinstance(document["site_column"], str), "site_column")
    sites = tuple(TrainingSite(**site) for site in document["trained_on"])
    counts = [count for site in sites for count in site[1:]]
    require(
        bool(sites) and all(isinstance(count, int) and 0 < count < 2**53 for count in counts), "trained_on"
    )
    means, sds, weights = (numbers(document, key, len(layout.column_names)) for key in _ARRAYS)
    intercept, threshold, score_sd = (float(numbers(document, key)) for key in _NUMBERS)
    require(bool((sds >= 0).all()), "sds")
    require(score_sd > 0, "score_sd")
    ranges = Ranges.from_fields(document["ranges"], len(weights))
    return SiteModel(
        kind=document["kind"],
        label=label[0],
        positive=label[1],
        negative=label[2],
        site_column=document["site_column"],
        sites=sites,
        variables=ranges.spanned(layout.variables),
        left_out=tuple(left_out),
        had_gaps=document["had_gaps"],
        means=means,
        sds=sds,
        weights=weights,
        intercept=intercept,
        threshold=threshold,
        prior_log_odds=_or_nan(document, "prior_log_odds"),
        harmonise=document["harmonise"],
        score_sd=score_sd,
        held_out=ModelTest(
            control_score=float(numbers(document, "control_score")),
            **{key: _estimate(document[key]) for key in _ESTIMATES},
        ),
        ranges=ranges,
        sketch=Sketch.from_fields(document["sketch"]),
    )


def _or_null(number: float) -> float | None:
    return None if math.isnan(number) else number


def _or_nan(fields: dict[str, Any], key: str) -> float:
    return math.nan if fields[key] is None else float(numbers(fields, key))


def _limits(estimate: Estimate) -> dict[str, float | None]:
    return {key: _or_null(getattr(estimate, key)) for key in ("value", "low", "high")}


def _estimate(fields: dict[str, Any]) -> Estimate:
    return Estimate(*(_or_nan(fields, key) for key in ("value", "low", "high")))
