"""Saved treatment rules: JSON with a format version. docs/rule-files.md describes the format."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from mlhet.core.data.design import Variable
from mlhet.core.data.fields import numbers, require
from mlhet.core.data.options import user_path
from mlhet.core.data.ranges import Ranges
from mlhet.core.data.sketch import Sketch
from mlhet.core.errors import InputError
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.rules.shapes import SHAPES
from mlhet.core.treatment.rules.shapes.shape import Fields, RuleLayout
from mlhet.core.treatment.rules.shapes.tree import Tree
from mlhet.core.treatment.trial.options import SurvivalScale
from mlhet.core.treatment.trial.overlap import Overlap
from mlhet.core.treatment.trial.patients import Labels
from mlhet.files.saved import document_in, variable_fields, variable_of
from mlhet.files.write import write_whole
from mlhet.version import __version__

FORMAT = "mlhet treatment rule"
FORMAT_VERSION = 3
MAX_BYTES = 20_000_000


def save_rule(rule: object, path: Path | str, *, force: bool = False) -> None:
    """Save a rule, or that of a result of `fit_rule` or `select_markers`.

    An earlier rule is replaced, and any other file only with `force`.
    """
    rule = getattr(rule, "rule", rule)
    if not isinstance(rule, Rule):
        raise InputError("There is no rule to save. Give the result of fit_rule or select_markers.", "--save")
    labels = rule.labels
    two_arms = dict(zip(("positive", "negative"), labels.arms, strict=True)) if len(labels.arms) == 2 else {}
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"mlhet {__version__}",
        "arm": {"name": labels.arm, "arms": labels.arms, **two_arms, "costs": labels.costs},
        "outcome": {
            "name": labels.outcome,
            "lower_is_better": labels.lower_is_better,
            "good": labels.good,
            "event": labels.event,
            "horizon": labels.horizon,
            "scale": labels.scale,
            "competing": labels.competing,
        },
        **_markers(rule.variables),
        "columns": None
        if rule.is_written_by_hand
        else {"names": rule.layout.columns, **rule.ranges.fields()},
        "overlap": labels.overlap and labels.overlap.as_json() | _markers(labels.overlap.variables),
        "fingerprint": rule.fingerprint,
        "score": {"kernel": rule.kernel, **rule.shape.fields(rule.layout)},
        "sketches": {name: sketch.fields() for name, sketch in rule.sketches.items()},
    }
    write_whole(user_path(path), json.dumps(document, indent=1, allow_nan=False) + "\n", force=force)


def _markers(variables: Sequence[Variable]) -> Fields:
    return {"markers": list(map(variable_fields, variables))}


def load_rule(path: Path | str) -> Rule:
    """Read a rule that this or an earlier version of mlhet saved, or a tree that was written by hand."""
    document = document_in(path, "rule", MAX_BYTES)
    if isinstance(document, dict) and "format" not in document and {"marker", "then", "else"} & set(document):
        try:
            tree, layout = Tree.written_by_hand(document)
        except InputError as error:
            raise InputError(f"The rule {path} cannot be used: {error.message}.") from None
        return Rule(
            tuple(layout.variables), tree, Labels(tuple(layout.arms)), Ranges.unknown(len(layout.columns))
        )
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(
            f"{path} is not a saved rule. `mlhet itr fit` and `itr select` write one with --save. "
            'One written by hand looks like {"marker": "age", "above": 65, "then": "A", "else": "B"}.'
        )
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} is a rule of format {version}, and this mlhet reads up to {FORMAT_VERSION}. "
            "Upgrade mlhet."
        )
    try:
        require(version in range(1, FORMAT_VERSION + 1), "format_version")
        return _rule_of(document)
    except KeyError as error:
        raise InputError(f"The rule {path} is damaged: it has no {error}.") from None
    except (TypeError, ValueError, OverflowError, AttributeError) as error:
        cause = error.message if isinstance(error, InputError) else "a field has the wrong type"
        raise InputError(f"The rule {path} is damaged: {cause}.") from None


def _rule_of(document: Fields) -> Rule:
    labels, columns = _labels_of(document["arm"], document["outcome"]), document["columns"]
    if document.get("overlap") is not None:
        variables = tuple(map(variable_of, document["overlap"]["markers"]))
        labels = replace(labels, overlap=replace(Overlap.from_json(document["overlap"]), variables=variables))
    layout = RuleLayout([variable_of(marker) for marker in document["markers"]], labels.names)
    require(len({variable.name for variable in layout.variables}) == len(layout.variables), "markers")
    require(document["score"]["kernel"] in SHAPES, "kernel")
    shape = SHAPES[document["score"]["kernel"]].from_fields(document["score"], layout)
    if columns is None:
        require(shape.can_be_written_by_hand, "columns")
        return Rule(tuple(layout.variables), shape, labels, Ranges.unknown(len(layout.columns)))
    require(columns["names"] == layout.columns, "columns")
    ranges, fingerprint = Ranges.from_fields(columns, len(layout.columns)), document.get("fingerprint")
    require(isinstance(fingerprint, str | None), "fingerprint")
    sketches = {name: Sketch.from_fields(each) for name, each in document.get("sketches", {}).items()}
    require(set(sketches) <= {"markers", "outcomes"}, "sketches")
    return Rule(ranges.spanned(layout.variables), shape, labels, ranges, sketches, fingerprint)


def _labels_of(arm: Fields, outcome: Fields) -> Labels:
    arms = tuple(arm["arms"] if "arms" in arm else (arm["positive"], arm["negative"]))
    require(all(isinstance(each, str | int | float) for each in arms), "arm")
    good, event, scale, competing = (
        None if outcome.get(key) is None else str(outcome[key])
        for key in ("good", "event", "scale", "competing")
    )
    labels = Labels(
        arms,
        str(arm["name"]),
        str(outcome["name"]),
        bool(outcome["lower_is_better"]),
        good,
        costs=tuple(numbers(arm, "costs", len(arms)).tolist()) if arm.get("costs") else (),
        event=event,
        horizon=None if event is None else float(numbers(outcome, "horizon")),
        scale=cast(SurvivalScale | None, scale),
        competing=competing,
    )
    require(len(set(labels.names)) == len(arms) > 1, "arm")
    require(scale in ((None,) if event is None else ("mean", "survival")), "scale")
    return labels
