"""The report of `mlhet itr select`: the steps, then the final rule."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from mlhet.core.treatment.selection.analysis import Selection
from mlhet.core.treatment.selection.findings import Round
from mlhet.views.report import Block, Cell, Paragraph, Report, Table, unsorted_report
from mlhet.views.text import counted
from mlhet.views.treatment import findings, fitting
from mlhet.views.treatment.wording import joined, trial_data, understood

_MAJORITY = "Each of five folds makes its own selection. A marker is selected if at least three chose it."
_NO_VALUE = "The rule's value was not measured (--no-value)."


def report(result: Selection) -> Report:
    fit, method = result.fit, result.procedure.described(result.settings)
    data: dict[str, Any] = {"selected": result.selected, "existing": result.existing, "method": result.method}
    data |= fitting.rule_data(fit) if fit else {}
    if fit and fit.held_out:
        data["held_out_markers"] = fit.held_out.markers
    data |= result.procedure.data(result.settings)
    data |= {"steps": [_step_data(step) for step in result.steps], "scores": result.scores}
    notes = [*result.notes, *((_MAJORITY, findings.PUBLISHED) if result.method == "published" else ())]
    return unsorted_report(
        understood(result.trial, f"existing: {joined(result.existing) or 'none'}", *method),
        data | trial_data(result.trial),
        lambda: _blocks(result),
        lambda: _records(result),
        [*notes, _NO_VALUE] if fit and not fit.held_out else notes,
    )


def _blocks(result: Selection) -> Iterator[Block]:
    fit = result.fit
    yield Paragraph(f"{_answer(result)} {fitting.verdict(fit)}" if fit else _answer(result), lead=True)
    if result.method == "published":
        yield from _folds(result)
    elif result.steps:
        yield from _steps(result)
    if result.scores:
        rows: list[list[Cell]] = [
            [name, f"{score:.4g}", name in result.selected] for name, score in result.scores.items()
        ]
        shown = rows[: max(15, len(result.selected))]
        yield Table(
            "The candidates, best first", ("Marker", result.score_name.capitalize(), "Selected"), shown
        )
    if fit:
        yield from (block for section in fitting.sections(fit) for block in section.blocks)
        if fit.held_out and result.method != "owl":
            yield Paragraph(_stability(result, fit.held_out.markers))
    if result.steps and result.method != "published":
        shown_nulls = _added(result) or findings.ranked(result.steps[-1].markers)[:1]
        yield from findings.null_charts(shown_nulls, result.method)


def _answer(result: Selection) -> str:
    candidates = counted(len(result.candidates), "candidate")
    if not result.decided:
        return f"Selecting among {candidates}."
    if result.selected:
        return f"Selected {joined(result.selected)} from {candidates}."
    if result.existing:
        return (
            f"Selected none of {candidates}: none was shown to improve the rule on {joined(result.existing)}."
        )
    return f"Selected none of {candidates}: none was shown to improve on treating everyone alike."


def _added(result: Selection) -> list[findings.Finding]:
    return [each for step in result.steps for each in step.markers if each.name == step.added]


def _steps(result: Selection) -> Iterator[Block]:
    if added := _added(result):
        yield from findings.table("Added, step by step", added, len(added))
    last = result.steps[-1]
    if last.added is None:
        title = "Not added" if last.finished else f"Step {last.number}, so far"
        yield from findings.table(title, findings.ranked(last.markers), 10)
    yield Paragraph(findings.LEGEND)


def _folds(result: Selection) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for fold, steps in groupby(result.steps, lambda step: step.fold):
        added = [each for step in steps for each in step.markers if each.name == step.added]
        rows.append([fold, ", ".join(each.name + " *" * each.rests_on_ties for each in added) or "none"])
    if rows:
        yield Table("Each fold's selection, in order", ("Fold", "Markers"), rows)
    if any(each.rests_on_ties for each in _added(result)):
        yield Paragraph(findings.TIES)


def _stability(result: Selection, folds: tuple[tuple[str, ...], ...]) -> str:
    votes = Counter(name for markers in folds for name in markers if name not in result.existing)
    chosen = joined([f"{name} in {count}" for name, count in votes.most_common()]) or "no marker"
    return f"The value repeats the whole selection in {len(folds)} folds, which chose {chosen}."


def _step_data(step: Round) -> dict[str, Any]:
    markers = [findings.record(each) for each in step.markers]
    return {"fold": step.fold, "step": step.number, "added": step.added, "markers": markers}


def _records(result: Selection) -> Iterator[dict[str, Cell]]:
    for step in result.steps:
        place = {"step": step.number} if step.fold is None else {"fold": step.fold, "step": step.number}
        for each in step.markers:
            yield {**place, "added": each.name == step.added, **findings.record(each)}
    if not result.steps:
        for name in dict.fromkeys([*result.scores, *result.candidates]):
            yield {"name": name, "selected": name in result.selected, "score": result.scores.get(name)}
