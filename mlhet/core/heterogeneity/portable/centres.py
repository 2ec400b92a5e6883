"""What each centre found, taken from the JSON of its `effect`, `calibration` or `het apply`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from mlhet.core.data.fields import require
from mlhet.core.effects.calibration.pooling import SCALES, GroupSummary
from mlhet.core.effects.groups import SITE_WORDS
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account, Estimate

Document = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Centre:
    """One centre's result, or one published study's."""

    name: str
    auc: Estimate
    counts: tuple[int, int] | None
    """The rows in the positive and in the negative class, if they are known."""
    sizes: tuple[float, float] | None
    """As many independent, equally weighted subjects as those are worth."""
    calibration: GroupSummary | None = None


@dataclass(frozen=True)
class _Finding:
    """A centre, with what shows whether it goes with the others."""

    centre: Centre
    title: str
    """Of the result that it came from."""
    entry: Document
    horizon: float | None


def centres_in(documents: Sequence[tuple[str, Document]], score: str | None) -> tuple[list[Centre], Account]:
    """Each document comes after its title. One centre may send both its `effect` and its `calibration`."""
    findings: list[_Finding] = []
    for title, document in documents:
        try:
            found = _findings(title, document, score, is_alone=len(documents) == 1)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, ArithmeticError):
            raise InputError(f"The result {title} is damaged: a field is missing or not valid.") from None
        findings += [each for each in found if not _joins_its_twin(each, findings)]
    _refuse_mismatches(findings)
    with_rows = listing(title for title, document in documents if "scores" in document)
    notes = [
        *_on_differing(findings, "score", "The scores have different names"),
        *_on_differing(findings, "positive", "The positive class has different names"),
    ]
    advice = "A centre can leave those out of what it sends, with `mlhet het apply --no-rows`."
    cautions = (f"There is a score for each subject in {with_rows}. {advice}",) if with_rows else ()
    return [each.centre for each in findings], Account(cautions=cautions, notes=tuple(notes))


def _findings(title: str, document: Document, score: str | None, is_alone: bool) -> list[_Finding]:
    entries = document.get("results")
    if not (isinstance(entries, list) and entries and {"auc", "slope"} & set(entries[0])):
        is_unlabelled = "models" in document and "scores" in document
        raise InputError(
            f"{title} has no AUC, since the subjects had no labels."
            if is_unlabelled
            else f"{title} is no JSON result of `mlhet effect`, `mlhet calibration` or `mlhet het apply`."
        )
    # A result's groups count as centres if they are sites, or if it is the only result. Otherwise, as with
    # one centre's men and women, its overall figure is taken.
    by = str(document.get("options", {}).get("by") or "site")
    if document.get("overall") and not (is_alone or re.search(SITE_WORDS, by, re.IGNORECASE)):
        entries = document["overall"]
    names = list(dict.fromkeys(entry["score"] for entry in entries))
    if score is None and (len(names) == 1 or "models" in document):  # `het apply` has its average first
        score = names[0]
    if score not in names:
        problem = "has several scores" if score is None else f'has no score "{listing([score])}"'
        raise InputError(f"{title} {problem}. Choose with --score: {listing(names)}.", "--score")
    entries = [entry for entry in entries if entry["score"] == score]
    findings = []
    for entry in entries:
        own = entry.get("group") or PurePath(entry["source"]).stem
        name = title if len(entries) == 1 else str(own) if is_alone else f"{title}: {own}"
        try:
            findings.append(
                _Finding(_centre(name, entry), title, entry, entry.get("horizon") or document.get("horizon"))
            )
        except InputError as error:
            raise InputError(f"The result {title} is damaged: {error.message}.") from None
    return findings


def _centre(name: str, entry: Document) -> Centre:
    counts = int(entry["n_positive"]), int(entry["n_negative"])
    units = entry.get("units") or counts
    positives, negatives = map(float, entry.get("effective_units") or units)
    auc = _estimate(entry.get("auc"))
    require(min(positives, negatives) > 0 or math.isnan(auc.value), "n_positive' or 'n_negative")
    require(not (auc.value < 0 or auc.value > 1 or (auc.se or 0) < 0), "auc")
    require(not (auc.value in (0, 1) and (auc.se or 0) > 0), "auc")
    calibration = None
    if "slope" in entry and any(counts):
        n, mean_risk = float(entry.get("n_effective", entry.get("n", sum(units)))), _mean_risk(entry)
        measures = {key: _estimate(entry[key]) for key in SCALES}
        require(n > 0 and 0 <= mean_risk <= 1, "expected")
        for key in ("observed_expected", "brier"):
            require(not (measures[key].value < 0 or measures[key].low < 0), key)
        calibration = GroupSummary(n, n * mean_risk, min(units), **measures)
    return Centre(name=name, auc=auc, counts=counts, sizes=(positives, negatives), calibration=calibration)


def _mean_risk(entry: Document) -> float:
    if "expected" in entry:
        return float(entry.get("mean_risk", entry["expected"] / entry["n"]))
    share = float(entry["prevalence"])  # `effect` gives the mean in each class
    return share * (entry["mean_positive"] or 0) + (1 - share) * (entry["mean_negative"] or 0)


def _estimate(fields: Document | None) -> Estimate:
    """JSON has null for what is undefined."""
    numbers = ((fields or {}).get(key) for key in ("value", "low", "high", "se"))
    return Estimate(*(math.nan if number is None else float(number) for number in numbers))


def _joins_its_twin(new: _Finding, findings: list[_Finding]) -> bool:
    """Merge a centre's `calibration` with its `effect`, and say whether that was done.

    A repeat is refused.
    """
    for at, old in enumerate(findings):
        if not _has_same_subjects(old, new):
            continue
        if ("expected" in old.entry) == ("expected" in new.entry) or old.entry["score"] != new.entry["score"]:
            raise InputError(
                f"{old.centre.name} and {new.centre.name} are results of the same subjects, who would count "
                "twice. Give only one of them."
            )
        ranked, calibrated = (old, new) if "expected" in new.entry else (new, old)
        centre = replace(ranked.centre, name=old.centre.name, calibration=calibrated.centre.calibration)
        findings[at] = replace(old, centre=centre)
        return True
    return False


def _has_same_subjects(old: _Finding, new: _Finding) -> bool:
    """Centres may well give their files one name, and have equal classes, so neither is enough."""
    if old.centre.counts != new.centre.counts:
        return False

    def agree(key: str) -> bool:
        return old.entry.get(key) == new.entry.get(key)

    is_same_file = bool(old.entry["source"]) and agree("source") and agree("group")
    if is_same_file and (not agree("score") or ("auc" in old.entry) != ("auc" in new.entry)):
        return True
    # Two small centres can both have an AUC of 1, but hardly the same mean score too.
    shared = [key for key in ("auc", "mean_positive", "brier") if key in old.entry and key in new.entry]
    if "auc" in shared and old.centre.auc.value != new.centre.auc.value:
        return False
    others = [key for key in shared if key != "auc"]
    return all(map(agree, others)) if others else bool(shared) and old.centre.auc.se == new.centre.auc.se


def _refuse_mismatches(findings: Sequence[_Finding]) -> None:
    first = findings[0]
    for other in findings[1:]:
        if other.horizon != first.horizon:
            horizons = (f"{each.horizon or 'none'} in {each.title}" for each in (first, other))
            raise InputError(f"The results have different horizons: {' and '.join(horizons)}.")
    controls = {str(each.entry.get("negative")).casefold(): each.title for each in findings}
    for each in findings:
        if (case := str(each.entry.get("positive", "")).casefold()) in controls:
            raise InputError(
                f"{each.title} takes {listing([each.entry['positive']])} for the positive class, and "
                f"{controls[case]} for the negative. Have one of them run again with the other as positive."
            )


def _on_differing(findings: Sequence[_Finding], key: str, opening: str) -> list[str]:
    names = dict.fromkeys(str(each.entry.get(key)) for each in findings)
    return [f"{opening}, and are taken as one: {listing(names, 5)}."] if len(names) > 1 else []
