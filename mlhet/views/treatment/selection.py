"""The report of `mlhet itr select`: the steps, then the final rule."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from mlhet.core.treatment.rules.value import Values
from mlhet.core.treatment.selection.analysis import Selection
from mlhet.core.treatment.selection.findings import Finding, Round
from mlhet.views.report import Block, Cell, Paragraph, Report, ReportTable, Section
from mlhet.views.text import cell_text, counted
from mlhet.views.treatment import design, findings, fitting
from mlhet.views.treatment.glossary import MARKER_GLOSSARY
from mlhet.views.treatment.subgroups import null_methods, opener, outcome_chart
from mlhet.views.treatment.value import one_arm_sentence, value_digits
from mlhet.views.treatment.wording import joined, trial_data, trial_methods, understood

_NO_VALUE = "The rule's value was not measured (--no-value)."
_SHORTLIST = (
    " Each step tested only the candidates with the largest approximate Bayes factors, and counted the "
    "others as p = 1."
)
_MOST_CHARTS = 3


def report(result: Selection) -> Report:
    procedure, fit, is_default = result.procedure, result.fit, result.method == "crossfit"
    existing = f"existing: {joined(result.existing) or 'none'}"
    sections = [Section("Markers", lambda: _markers(result)), Section("Outcome", lambda: _outcomes(result))]
    sections += fitting.sections(fit) if fit else ()
    if result.steps:
        sections.append(Section("Evidence", lambda: _evidence(result), is_detail=is_default))
    screened = any(step.finished and len(step.markers) < step.candidates for step in result.steps)
    selecting = procedure.summary + _SHORTLIST * screened + null_methods(result.trial) * is_default
    return Report(
        understood=understood(result.trial, existing, *procedure.described(result.settings)),
        verdict=design.with_caveats(_verdict(result), result.trial, _values(result)),
        cautions=(*result.cautions, *_cautions(result)),
        sections=[*sections, *design.sections(result.trial)],
        notes=(*result.notes, *[_NO_VALUE] * bool(fit and not fit.held_out)),
        data=_data(result),
        records=lambda: _records(result),
        methods=" ".join([trial_methods(result.trial), selecting, *([fitting.methods(fit)] if fit else [])]),
        glossary=fitting.GLOSSARY | MARKER_GLOSSARY,
    )


def _values(result: Selection) -> Values | None:
    """Those that the verdict speaks of."""
    fit = result.all_candidates if _only_all_gain(result) else result.fit
    return fit.held_out.doubly_robust if fit and fit.held_out else None


def _verdict(result: Selection) -> str:
    candidates, fit = counted(len(result.candidates), "candidate"), result.fit
    if not result.decided:
        return f"Selecting among {candidates}."
    if result.selected:
        answer = f"Selected {joined(result.selected)} from {candidates}."
        if shifts := findings.shift_only(_added(result.steps)):
            answer += (
                f" {joined(shifts)} {'was' if len(shifts) == 1 else 'were'} shown to move the effect where "
                "the rule was a close call, but not to change the better arm."
            )
    else:
        rival = f"the rule on {joined(result.existing)}" if result.existing else "treating everyone alike"
        answer = f"Selected none of {candidates}: none by itself was shown to improve on {rival}."
    if not fit:
        return answer
    if _only_all_gain(result):
        elsewhere = ", and tries it at new sites" * bool(result.trial.conduct.sites)
        return f"{answer} {_all_candidates(result)} `itr fit` makes that rule{elsewhere}."
    if result.selected or result.existing:
        return f"{answer} {fitting.verdict(fit)}"
    return f"{answer} {one_arm_sentence(result.arms, result.trial.labels)}"


def _only_all_gain(result: Selection) -> bool:
    """A rule on all the candidates has a clear gain, and the selected rule has none."""
    selected, everything = (
        bool(fit and fit.held_out and fit.has_gain and fit.held_out.doubly_robust.gain.low > 0)
        for fit in (result.fit, result.all_candidates)
    )
    return everything and not selected


def _all_candidates(result: Selection) -> str:
    fit = result.all_candidates
    if not (fit and fit.held_out and fit.has_gain):
        return "With all the candidates, no rule was found that beats giving everyone the same arm."
    values = fit.held_out.doubly_robust
    gain = cell_text(values.gain, value_digits(values))
    patients = "held-out patients" + " of these sites" * bool(result.trial.conduct.sites)
    return f"On {patients}, a rule on all the candidates gains {gain} over the best single arm."


def _cautions(result: Selection) -> list[str]:
    """A reader of "selected none" must not take it that nothing modifies the effect."""
    last = result.steps[-1] if result.decided and result.steps else None
    sentence = findings.size_only_sentence(last.markers) if last and last.added is None else ""
    return [sentence] if sentence else []


def _added(steps: tuple[Round, ...]) -> list[Finding]:
    return [each for step in steps for each in step.markers if each.name == step.added]


def _markers(result: Selection) -> Iterator[Block]:
    if result.steps:
        yield from _steps(result) if result.steps[0].fold is None else _folds(result)
    if result.scores:
        rows = [(name, f"{score:.4g}", name in result.selected) for name, score in result.scores.items()]
        columns = ("Marker", result.score_name.capitalize(), "Selected")
        opens = opener(list(result.scores), result.groups, result.trial.labels)
        most = max(15, len(result.selected))
        yield ReportTable("The candidates, best first", columns, rows, opens=opens, most_printed=most)
    if result.fit and result.fit.held_out:
        yield Paragraph(f"{_stability(result, result.fit.held_out.markers)} {_all_candidates(result)}")


def _outcomes(result: Selection) -> Iterator[Block]:
    for name in _pictured(result):
        yield outcome_chart(name, result.groups[name], result.trial.labels)


def _pictured(result: Selection) -> list[str]:
    """The first of the selected markers, or else the candidate that came closest."""
    tested = [each.name for step in result.steps[-1:] for each in findings.ranked(step.markers)]
    return [*result.selected[:_MOST_CHARTS]] or [*tested, *result.scores, *result.candidates][:1]


def _steps(result: Selection) -> Iterator[Block]:
    groups, labels, last = result.groups, result.trial.labels, result.steps[-1]
    if added := _added(result.steps):
        yield findings.table("Added, step by step", added, groups, labels, len(added))
    for step in [each for each in result.steps if each.partner][::2]:
        yield Paragraph(
            f"{step.added} and {step.partner} help only together: each was tested beside the other."
        )
    if last.added is None:
        title = "Not added" if last.finished else f"Step {last.number}, so far"
        if last.finished and len(last.markers) < last.candidates:
            title += f": the strongest {len(last.markers)} of {last.candidates:,} were tested"
        yield findings.table(title, findings.ranked(last.markers), groups, labels, 10)
    yield from findings.legend([*added, *last.markers])


def _folds(result: Selection) -> Iterator[Block]:
    rows = [
        (fold, ", ".join(map(findings.marked, _added(tuple(steps)))) or "none")
        for fold, steps in groupby(result.steps, lambda step: step.fold)
    ]
    yield ReportTable(
        "Each fold's selection, in order; a marker must be chosen in most folds", ("Fold", "Markers"), rows
    )
    if any(each.rests_on_ties for each in _added(result.steps)):
        yield Paragraph(findings.TIES)


def _evidence(result: Selection) -> Iterator[Block]:
    steps = tuple(step for step in result.steps if step.fold == result.steps[0].fold)
    markers = _added(steps) or findings.ranked(steps[-1].markers)[:1]
    yield from findings.net_benefit_blocks(markers, result.groups, result.trial.labels)


def _stability(result: Selection, folds: tuple[tuple[str, ...], ...]) -> str:
    votes = Counter(name for markers in folds for name in markers if name not in result.existing)
    chosen = joined([f"{name} in {count}" for name, count in votes.most_common()]) or "no candidate"
    return f"The value repeats the whole selection in {len(folds)} folds, whose rules used {chosen}."


def _data(result: Selection) -> dict[str, Any]:
    data: dict[str, Any] = {"selected": result.selected, "existing": result.existing}
    data |= result.procedure.data(result.settings)
    if result.fit:
        data |= fitting.rule_data(result.fit)
    if result.fit and result.fit.held_out:
        data["held_out_markers"] = result.fit.held_out.markers
    if (everything := result.all_candidates) and everything.held_out:
        gain = everything.held_out.doubly_robust.gain if everything.has_gain else None
        data["all_candidates"] = {"value": everything.value, "gain": gain}
    steps = [
        {"fold": step.fold, "step": step.number, "added": step.added, "partner": step.partner}
        | {"candidates": step.candidates, "markers": [findings.record(each) for each in step.markers]}
        for step in result.steps
    ]
    data |= {"steps": steps, "scores": result.scores}
    return data | trial_data(result.trial) | design.keys(result.trial, _values(result))


def _records(result: Selection) -> Iterator[dict[str, Cell]]:
    for step in result.steps:
        place = {"step": step.number} if step.fold is None else {"fold": step.fold, "step": step.number}
        for each in step.markers:
            yield {**place, "added": each.name == step.added, **findings.record(each)}
    if not result.steps:
        for name in dict.fromkeys([*result.scores, *result.candidates]):
            yield {"name": name, "selected": name in result.selected, "score": result.scores.get(name)}
