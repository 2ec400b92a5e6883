"""Saved treatment rules: JSON with a format version. docs/treatment-rules.md describes the format."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from mlhet.core.data.design import Variable, level_key
from mlhet.core.errors import InputError
from mlhet.core.treatment.rules.boundary import Boundary, Gaussian, Linear
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.trial.baseline import Scaling
from mlhet.core.treatment.trial.patients import Labels
from mlhet.files.write import write_whole
from mlhet.version import __version__

FORMAT = "mlhet treatment rule"
FORMAT_VERSION = 1
MAX_BYTES = 20_000_000


def save_rule(rule: Any, path: Path | str) -> None:
    """Save a rule, or that of a result of `fit_rule` or `select_markers`."""
    rule = getattr(rule, "rule", rule)
    if not isinstance(rule, Rule):
        raise InputError("There is no rule to save. Give the result of fit_rule or select_markers.", "--save")
    labels = rule.labels
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"mlhet {__version__}",
        "arm": {"name": labels.arm, "positive": labels.arms[0], "negative": labels.arms[1]},
        "outcome": {"name": labels.outcome, "lower_is_better": labels.lower_is_better, "good": labels.good},
        "markers": [{"name": variable.name, "levels": variable.levels} for variable in rule.variables],
        "columns": {
            "names": rule.column_names,
            "typical": rule.typical.tolist(),
            "lowest": rule.lowest.tolist(),
            "highest": rule.highest.tolist(),
        },
        "score": _score_fields(rule.boundary),
    }
    write_whole(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def load_rule(path: Path | str) -> Rule:
    """Read a rule that this or an earlier version of mlhet saved."""
    try:
        with Path(path).open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the rule {path}: {error.strerror}.") from None
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path} is not a saved rule: it is over {MAX_BYTES // 10**6} MB.")
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(
            f"{path} is not a saved rule. `mlhet itr fit` and `itr select` write one with --save."
        )
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} is a rule of format {version}, and this mlhet reads up to {FORMAT_VERSION}. "
            "Upgrade mlhet."
        )
    try:
        _require(version == 1, "format_version")
        return _rule_of(document)
    except KeyError as error:
        raise InputError(f"The rule {path} is damaged: it has no {error}.") from None
    except (TypeError, ValueError, OverflowError) as error:
        cause = error.message if isinstance(error, InputError) else "a field has the wrong type"
        raise InputError(f"The rule {path} is damaged: {cause}.") from None


def _score_fields(boundary: Boundary) -> dict[str, Any]:
    fields = {"intercept": boundary.intercept, "weights": boundary.weights.tolist()}
    if isinstance(boundary, Linear):
        return {"kernel": "linear", **fields}
    return {
        "kernel": "gaussian",
        **fields,
        "gamma": boundary.gamma,
        "mean": boundary.scaling.centre.tolist(),
        "sd": np.nan_to_num(boundary.scaling.scale, posinf=0).tolist(),
        "centres": boundary.centres.tolist(),
    }


def _rule_of(document: dict[str, Any]) -> Rule:
    variables = tuple(_variable_of(marker) for marker in document["markers"])
    names = [name for variable in variables for name in variable.column_names]
    _require(len({variable.name for variable in variables}) == len(variables), "markers")
    _require(document["columns"]["names"] == names, "columns")
    arm, outcome = document["arm"], document["outcome"]
    arms = arm["positive"], arm["negative"]
    _require(all(isinstance(each, str | int | float) for each in arms) and arms[0] != arms[1], "arm")
    good = None if outcome["good"] is None else str(outcome["good"])
    labels = Labels(arms, str(arm["name"]), str(outcome["name"]), bool(outcome["lower_is_better"]), good)
    ranges = (_numbers(document["columns"], key, len(names)) for key in ("typical", "lowest", "highest"))
    return Rule(variables, _boundary_of(document["score"], len(names)), labels, *ranges)


def _variable_of(marker: dict[str, Any]) -> Variable:
    name, levels = marker["name"], marker["levels"]
    _require(isinstance(name, str), "markers")
    if levels is None:
        return Variable(name)
    _require(isinstance(levels, list) and all(isinstance(level, str) for level in levels), "levels")
    _require(0 < len(set(map(level_key, levels))) == len(levels), "levels")
    return Variable(name, tuple(levels))


def _boundary_of(score: dict[str, Any], columns: int) -> Boundary:
    intercept = float(_numbers(score, "intercept"))
    if score["kernel"] == "linear":
        return Linear(_numbers(score, "weights", columns), intercept)
    _require(score["kernel"] == "gaussian", "kernel")
    gamma, sd, count = float(_numbers(score, "gamma")), _numbers(score, "sd", columns), len(score["weights"])
    _require(gamma > 0, "gamma")
    _require(bool(np.all(sd >= 0)), "sd")
    scaling = Scaling(_numbers(score, "mean", columns), np.where(sd > 0, sd, np.inf))
    centres = _numbers(score, "centres", count, columns)
    return Gaussian(scaling, gamma, centres, _numbers(score, "weights", count), intercept)


def _numbers(fields: dict[str, Any], key: str, *shape: int) -> np.ndarray:
    values = np.array(fields[key], dtype=float)
    _require(values.shape == shape and bool(np.isfinite(values).all()), key)
    return values


def _require(holds: bool, key: str) -> None:
    if not holds:
        raise InputError(f"its '{key}' is not valid")
