"""The report of `mlhet het apply`. With labels it is that of `mlhet effect`, and its pages hold no row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mlhet.core.heterogeneity.portable.applying import AppliedModel
from mlhet.core.heterogeneity.portable.averaging import shares_of
from mlhet.core.heterogeneity.portable.model import FEWEST_OF_A_CLASS
from mlhet.views.effects.wording import range_text, threshold_text, with_range
from mlhet.views.heterogeneity.portable.wording import model_data, trained_on
from mlhet.views.report import Block, Cell, Forest, Histogram, Paragraph, Report, ReportTable, Section
from mlhet.views.text import counted

_ROWS_PRINTED, _SHIFTS_PRINTED = 20, 8

GLOSSARY = {
    "Shift": "This file's mean less the training mean, in training SDs. Other patients shift it too.",
    "SD ratio": "This file's SD over the training SD. Far from 1, check the units and the instrument.",
    "Share": "The model's weight in the average, which grows with its numbers of cases and controls.",
    "Score": "Higher is more like a case. Of several models, the weighted mean of their scores in SDs.",
}


def report(result: AppliedModel) -> Report:
    base = _of_labelled(result) if result.effect else _of_unlabelled(result)
    shift = [Section("Shift", lambda: _shift(result))] if result.shifts else []
    on_rows = "The JSON and the CSV have each subject's score. --no-rows leaves them out."
    return replace(
        base,
        understood="; ".join([_models_text(result), base.understood.removesuffix("."), *_local(result)]),
        cautions=[*result.cautions, *base.cautions],
        sections=[*base.sections[:1], *shift, *base.sections[1:]],
        notes=[*result.notes, *base.notes, *[on_rows] * result.with_rows],
        data=_data(result) | dict(base.data),
        records=(lambda: _records(result)) if result.with_rows else base.records,
        methods=" ".join([*_methods(result), base.methods]).strip(),
        glossary={**base.glossary, **GLOSSARY},
    )


def _of_labelled(result: AppliedModel) -> Report:
    from mlhet.views.effects import sizes

    assert result.effect is not None
    base = sizes.report(result.effect)
    if len(result.models) == 1:
        return replace(
            base, verdict=" ".join([base.verdict, *_against_promise(result), *_on_threshold(result)])
        )
    average, *singles = (row.auc for row in result.effect.overall)
    values = [auc.value for auc in singles]
    verdict = (
        f"The average of {len(singles):,} models has an AUC of {with_range(average)} here. "
        f"Singly they have {min(values):.2f} to {max(values):.2f}."
    )
    sections = [Section("Models", lambda: [_models_forest(result)]), *base.sections]
    return replace(base, verdict=" ".join([verdict, *_on_threshold(result)]), sections=sections)


def _of_unlabelled(result: AppliedModel) -> Report:
    is_scored = ~np.isnan(result.scores)
    scored, cases = int(is_scored.sum()), int(np.sum(result.scores > result.threshold))
    model = next(iter(result.models.values()))
    verdict = f"The model calls {cases:,} of {counted(scored, 'subject')} positive"
    verdict += f" ({model.label}: {model.positive})"
    verdict += "." if is_scored.all() else f"; {len(is_scored) - scored:,} more got no score."
    verdict += " Without the labels of both classes, there is no telling how often that is right here."
    if result.promised:
        verdict += f" A new site can expect an AUC of {range_text(result.promised)}."
    return Report(
        understood=f"{result.source}: threshold {threshold_text(result.threshold)}".removeprefix(": "),
        verdict=verdict,
        sections=[Section("Scores", lambda: _scores(result))],
        records=lambda: [{"n_scored": scored, "n_called_positive": cases}],
    )


def _models_text(result: AppliedModel) -> str:
    (name, model), *others = result.models.items()
    return f"the average of {len(result.models):,} models" if others else f"{name}: a {trained_on(model)}"


def _local(result: AppliedModel) -> list[str]:
    return [f"the threshold is from {result.n_local_controls:,} local controls"] * bool(
        result.n_local_controls
    )


def _against_promise(result: AppliedModel) -> Iterator[str]:
    auc, promised = result.auc, result.promised
    if auc is None or promised is None:
        yield (
            "The model was trained on fewer than three sites, so it has no expected range to compare "
            "that with."
        )
        return
    expected = f"the range that was promised for a new site, {range_text(promised)}"
    side = "below" if auc.value < promised.low else "above"
    if result.within_range:
        yield f"That is within {expected}."
    elif auc.high < promised.low or auc.low > promised.high:
        yield f"That is {side} {expected}."
    else:
        yield f"That is {side} {expected}, though perhaps by chance."


def _on_threshold(result: AppliedModel) -> Iterator[str]:
    if result.effect and result.threshold_fails:
        row = result.effect.overall[0]
        rate, name = min((row.sensitivity.value, "sensitivity"), (row.specificity.value, "specificity"))
        yield f"But the threshold fails here, with a {name} of {rate:.2f}."


def _models_forest(result: AppliedModel) -> Forest:
    assert result.effect is not None
    average, *singles = (row.auc for row in result.effect.overall)
    details: dict[str, Sequence[Cell]] = {
        "Trained on": [sum(model.sizes) for model in result.models.values()],
        "Share": [f"{share:.0%}" for share in shares_of(result.models)],
    }
    return Forest(
        "Each model and their average, on these subjects",
        "AUC",
        list(zip(result.models, singles, strict=True)),
        [("Average", average)],
        0.5,
        details,
        caption="Lines are 95% intervals. The average is of the models' scores, and not of their AUCs.",
    )


def _typical_shift(result: AppliedModel) -> float | None:
    return float(np.median([abs(each.shift) for each in result.shifts])) if result.shifts else None


def _shift(result: AppliedModel) -> Iterator[Block]:
    far = sum(abs(each.shift) > 1 for each in result.shifts)
    text = (
        f"The median feature lies {_typical_shift(result):.2f} SD from its training mean, and {far:,} of "
        f"{len(result.shifts):,} lie over 1 SD from it."
    )
    if next(iter(result.models.values())).harmonise:
        text += " Harmonising takes these shifts out."
    elif not result.n_local_controls:
        text += f" A shift leaves the AUC as it is, but can spoil the threshold. {_on_local_controls(result)}"
    yield Paragraph(text)
    yield ReportTable(
        "The features furthest from the training data",
        ["Feature", "Shift", "SD ratio"],
        [[each.name, each.shift, each.sd_ratio] for each in result.shifts],
        2,
        most_printed=_SHIFTS_PRINTED,
        caption="The shift is this file's mean less the training mean, in training SDs.",
    )


def _on_local_controls(result: AppliedModel) -> str:
    """Moving the threshold can do harm, so it is advised only as far as it was seen to help."""
    first, *others = result.models.values()
    gain = first.held_out.local_controls_gain
    if others or np.isnan(gain.value):
        return "--local-threshold moves it by your own controls, which is untested for this model."
    outcome = "helped" if gain.low > 0 else "did harm" if gain.high < 0 else "made no evident difference"
    return (
        f"Moving it by local controls, as --local-threshold does, {outcome} at the training sites: "
        f"{100 * gain.value:+z.1f} points of balanced accuracy ({100 * gain.low:+z.1f} to "
        f"{100 * gain.high:+z.1f})."
    )


def _scores(result: AppliedModel) -> Iterator[Block]:
    scores = result.scores[~np.isnan(result.scores)]
    if len(scores) >= FEWEST_OF_A_CLASS:
        counts, edges = np.histogram(scores, min(len(scores) // 5, 30))
        marks = [(f"threshold {threshold_text(result.threshold)}", result.threshold)]
        yield Histogram("The subjects' scores", "Score", edges, [("", counts)], marks)
    if result.with_rows:
        rows = list(zip(_ids(result), result.scores.tolist(), result.predicted.tolist(), strict=True))
        heads = [result.id_name or "Row", "Score", "Called"]
        yield ReportTable("Subjects", heads, rows, 2, most_printed=_ROWS_PRINTED)


def _ids(result: AppliedModel) -> Sequence[Cell]:
    return range(1, 1 + len(result.scores)) if result.ids is None else result.ids


def _data(result: AppliedModel) -> dict[str, Any]:
    rows = {
        "ids": _ids(result),
        "scores": result.scores,
        "predicted": result.predicted,
        "probabilities": result.probabilities,
        "n_missing": result.n_missing,
    }
    shares = shares_of(result.models).tolist()
    return (rows if result.with_rows else {}) | {
        "threshold": result.threshold,
        "n_local_controls": result.n_local_controls,
        "models": [
            {"name": name, "share": share, **model_data(model)}
            for (name, model), share in zip(result.models.items(), shares, strict=True)
        ],
        "new_site_range": result.promised,
        "within_range": result.within_range,
        "threshold_fails": result.threshold_fails,
        "median_shift": _typical_shift(result),
        "shifts": result.shifts,
    }


def _records(result: AppliedModel) -> Iterator[dict[str, Cell]]:
    """In a form that `mlhet effect` and `mlhet calibration` read."""
    columns: dict[str, Sequence[Cell]] = {"subject": _ids(result)}
    if (classes := result.classes) is not None:
        columns["label"] = np.array([None, 0, 1])[classes.is_negative + 2 * classes.is_positive].tolist()
    columns["score"] = result.scores.tolist()
    if result.probabilities is not None:
        columns["probability"] = result.probabilities.tolist()
    columns["called_by_model"] = result.predicted.tolist()
    columns["n_missing"] = result.n_missing.tolist()
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _methods(result: AppliedModel) -> Iterator[str]:
    first, *others = result.models.values()
    if others:
        yield (
            f"The linear models of {len(others) + 1} other centres were applied without refitting, and "
            "averaged (Dluhoš et al. 2017). Each model's scores were divided by their SD in its training "
            "data, and weighted by its numbers of cases times controls over their sum."
        )
    else:
        yield f"A {trained_on(first)}, was applied without refitting."
    if first.harmonise:
        yield "The features were standardised within the new site."
    if result.n_local_controls:
        yield (
            f"The threshold was moved by the mean score of {result.n_local_controls:,} local controls, less "
            "that of held-out controls in training."
        )
