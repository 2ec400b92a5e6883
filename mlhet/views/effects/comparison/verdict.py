"""What a comparison of AUCs found, in a few sentences."""

import math
from collections.abc import Iterator, Sequence

from mlhet.core.effects.compare.comparison import Comparison
from mlhet.core.effects.compare.differences import Pair
from mlhet.core.effects.gaps import largest_supported
from mlhet.core.result import Estimate
from mlhet.views.effects.gaps import gap_sentence
from mlhet.views.effects.wording import group_noun, range_text, with_range
from mlhet.views.text import number, p_text

_LEVEL = 0.05


def verdict(result: Comparison) -> str:
    when = [] if result.sizes.horizon is None else [f"For events by time {result.sizes.horizon:g}:"]
    if any(pair.auc or pair.brier for pair in result.pooled):
        return " ".join([*when, *_pooled(result)])
    tests = [*_aucs(result.pairs), *_briers(result.pairs)]
    return " ".join([*when, *tests, *_carried_over(result), *_gaps(result)])


def _gaps(result: Comparison) -> Iterator[str]:
    """Fixed groups with the same AUC may still be served differently."""
    gaps = result.sizes.differences
    if result.design == "groups" and (gap := largest_supported(gaps)) and gap.measure != "auc":
        yield gap_sentence(gaps, str(result.sizes.by_name))


def evidence(p_value: float) -> float:
    """For sorting tests, with those that could not be made last."""
    return math.inf if math.isnan(p_value) else p_value


def _aucs(pairs: Sequence[Pair]) -> Iterator[str]:
    pair = min(pairs, key=lambda pair: evidence(pair.p_value))
    if math.isnan(pair.p_value):
        yield "These data allow no test of the AUCs."
        return
    sides = [(pair.auc_first, pair.first), (pair.auc_second, pair.second)]
    (high, better), (low, worse) = sorted(sides, key=lambda side: -side[0])
    where = f" in {pair.group}" if pair.group else ""
    figures = f"{better} {high:.3f} against {worse} {low:.3f}{where}"
    if len(pairs) > 1:
        yield _tally([each.p_adjusted for each in pairs])
        yield f"The clearest case: {figures} (Holm {p_text(pair.p_adjusted)})."
    elif pair.p_value < _LEVEL:
        yield f"{better} has a higher AUC than {worse}{where}:"
        yield f"{high:.3f} against {low:.3f} ({p_text(pair.p_value)})."
    elif math.isnan(pair.auc_difference.low):
        yield f"{pair.first} and {pair.second} rank the subjects alike: both have an AUC of {high:.3f}."
    else:
        yield f"These data do not show that the AUCs differ: {figures} ({p_text(pair.p_value)})."


def _tally(adjusted: Sequence[float]) -> str:
    clear = sum(p < _LEVEL for p in adjusted)
    if not clear:
        return f"None of the {len(adjusted):,} pairs is shown to differ in AUC."
    return f"{clear:,} of the {len(adjusted):,} pairs differ{'s' * (clear == 1)} in AUC."


def _briers(pairs: Sequence[Pair]) -> Iterator[str]:
    tested = [(pair, pair.brier) for pair in pairs if pair.brier and not math.isnan(pair.brier.p_value)]
    if not tested:
        return
    pair, brier = min(tested, key=lambda each: each[1].p_value)
    p = "Holm " * (len(tested) > 1) + p_text(brier.p_adjusted)
    if brier.p_adjusted >= _LEVEL:
        yield f"No difference in Brier score is shown ({p})."
        return
    (low, better), (high, worse) = sorted([(brier.first, pair.first), (brier.second, pair.second)])
    yield f"{better} has better probabilities than {worse}: Brier score {low:.3f} against {high:.3f} ({p})."


def _carried_over(result: Comparison) -> Iterator[str]:
    pair = result.pairs[0]
    if len(result.pairs) > 1 or not (pair.f and pair.ratio) or math.isnan(pair.f.value):
        return
    if pair.ratio.value > 1:
        least = f", and at least {number(pair.f.low, 2)}" if pair.f.low < 1 else ""
        yield (
            f"The effect is {number(pair.ratio.value, 2)} times as large in the second sample, "
            f"so the shared fraction, f, is at its ceiling of 1{least}."
        )
    else:
        yield f"The shared fraction of the effect, f, is {with_range(pair.f, 2)}."


def _pooled(result: Comparison) -> Iterator[str]:
    pairs, noun = result.pooled, group_noun(result.sizes.by_name)
    aucs = [(pair, pair.auc) for pair in pairs if pair.auc]
    if not aucs and not any(abs(pair.auc_difference.value) > 0 for pair in result.pairs):
        yield f"The AUCs are the same in every {noun}."
    elif not aucs:
        yield f"Too few {noun}s have AUCs that can be tested, so the differences are not pooled."
    else:
        pair, auc = min(aucs, key=lambda each: each[1].p_value)
        sign = -1 if auc.mean.value < 0 else 1
        better, worse = (pair.first, pair.second)[::sign]
        gap = f"{with_range(_times(auc.mean, sign), 3)}, {'Holm ' * (len(aucs) > 1)}{p_text(auc.p_adjusted)}"
        over = f"Pooled over {auc.n_groups:,} {noun}s,"
        if len(aucs) > 1:
            tally = _tally([each.p_adjusted for _, each in aucs])
            yield f"{over} {tally[0].lower()}{tally[1:]} The clearest case: {better} leads {worse} by {gap}."
        elif auc.p_value < _LEVEL:
            yield f"{over} {better} has a higher AUC than {worse}, by {gap}."
        else:
            yield f"{over} the AUCs are not shown to differ: {better} leads {worse} by {gap}."
        if len(aucs) == 1 and (expected := range_text(_times(auc.prediction, sign), 3)):
            yield f"Expect a lead of {expected} {'at' if noun == 'site' else 'in'} a new {noun}."
    if briers := [(pair, pair.brier) for pair in pairs if pair.brier and pair.brier.p_adjusted < _LEVEL]:
        pair, brier = min(briers, key=lambda each: each[1].p_value)
        sign = -1 if brier.mean.value < 0 else 1
        worse, better = (pair.first, pair.second)[::sign]
        yield f"{better} has a better Brier score than {worse}, by {with_range(_times(brier.mean, sign), 3)}."


def _times(estimate: Estimate, sign: int) -> Estimate:
    return estimate if sign > 0 else Estimate(-estimate.value, -estimate.high, -estimate.low)
