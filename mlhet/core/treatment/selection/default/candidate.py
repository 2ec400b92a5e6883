"""The default test of one candidate. It must change the size of the effect, gain on held-out patients, and
either change which arm is better or move the effect where the existing rule is a close call.
docs/methods/treatment.md gives the reasons for each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.nulls import GLANCE, Draws
from mlhet.core.treatment.modifiers.pairs import strongest_pair
from mlhet.core.treatment.modifiers.resampling import Effort
from mlhet.core.treatment.modifiers.reversal import CORNERS_SHARE, reversal_p
from mlhet.core.treatment.modifiers.shapes import MarkerShapes, shapes_of
from mlhet.core.treatment.modifiers.shift import Border, borders_of, shift_p
from mlhet.core.treatment.modifiers.shortlist import shortlist
from mlhet.core.treatment.selection.default.gain import FOLDS, Gain, held_out_gain
from mlhet.core.treatment.selection.findings import Evidence, passes
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.work import Work

FOR_DISPLAY = 199
"""The fewest permutations where the null distribution is to be shown in a chart."""
_PAIRS_RATE = 0.1
"""A pair must stand out among all pairs at this fraction of the false discovery rate."""
_CORNERS_IN_PAIR = 0.9
"""The share of the prior for opposite corners when a pair is tested, since its product is what picked it."""
_DEAL = 10


class _Round(NamedTuple):
    existing: tuple[int, ...]
    background: Background
    borders: list[Border]


class CandidateTest:
    def __init__(self, trial: Trial, settings: Settings, work: Work) -> None:
        self.trial, self.settings, self.work = trial, settings, work
        self.draws, rng = Draws(trial, settings.seed), stream(settings.seed, _DEAL)
        self.splits = np.array([trial.folds(FOLDS, rng) for _ in range(settings.splits)], np.int8)
        self._shapes_of = cache(partial(shapes_of, trial.measured))
        self._round: _Round | None = None
        self._lock = Lock()

    def shortlist(self, existing: tuple[int, ...], candidates: Sequence[int]) -> set[int]:
        shapes = {each: self._shapes_of(each).terms for each in candidates}
        return shortlist(self._against(existing).background, shapes)

    def glance(self, existing: tuple[int, ...], candidate: int) -> Evidence:
        """Its strength as a modifier, and a few nulls. It is `stopped_early` if those already rule it out."""
        background, shapes = self._against(existing).background, self._shapes_of(candidate).terms
        if not background.can_test(shapes):
            return Evidence(candidate, 0.0, 1.0, np.zeros(1), stopped_early=True, p_modifier=1)
        effort = Effort(min(GLANCE, self.settings.permutations), level=self.settings.fdr)
        statistic, _, null = background.modifies(background.new_terms(shapes), effort)
        ruled_out = effort.is_above_level(len(null), int(np.sum(null >= statistic)))
        return Evidence(candidate, statistic, 1.0, null, stopped_early=ruled_out, p_modifier=1)

    def __call__(
        self, existing: tuple[int, ...], candidate: int, hopeful: float = 1.0, corners: float = CORNERS_SHARE
    ) -> Evidence:
        """`hopeful` is the share of the round's candidates that are not yet ruled out. By Benjamini and
        Hochberg's rule, none is a modifier with a p above that share of the false discovery rate."""
        settings, background = self.settings, self._against(existing).background
        marker, most = self._shapes_of(candidate), settings.permutations
        shapes = marker.terms
        if not background.can_test(shapes):
            return Evidence(
                candidate, 0.0, 1.0, np.zeros(1), **Gain()._asdict(), p_modifier=1, p_interaction=1
            )

        terms = background.new_terms(shapes)
        level = settings.fdr * hopeful
        coarse_above = level if hopeful < 1 else 1
        modifier = background.modifies(
            terms,
            Effort(most, level=level) if settings.decide_only else Effort(most, FOR_DISPLAY, coarse_above),
        )
        ruled_out = Evidence(candidate, modifier.statistic, 1.0, modifier.null, p_modifier=modifier.p_value)
        if settings.decide_only and not passes(modifier.p_value, level):
            return ruled_out

        p_scan, p_shift = self._scan_and_shift(existing, marker, corners)
        # Either test will do, so each gets half of the level. `shift_p` has done its own doubling.
        p_either = p_scan if math.isnan(p_shift) else min(2 * p_scan, p_shift)
        if settings.decide_only and not passes(p_either, settings.fdr):
            return ruled_out
        gain = held_out_gain(self.trial, background, terms, self.splits)
        floor = 1 / (1 + most) if gain.value_gain > 0 else 0.5  # without a gain, p is at least 0.5
        return Evidence(
            candidate,
            modifier.statistic,
            max(modifier.p_value, p_either, floor),
            modifier.null,
            **gain._asdict(),
            stopped_early=len(modifier.null) < most,
            p_modifier=modifier.p_value,
            p_interaction=p_scan,
            p_shift=p_shift,
        )

    def pair(self, existing: tuple[int, ...], candidates: Sequence[int]) -> tuple[Evidence, ...]:
        """Two candidates of which neither passes alone, but each does beside the other; or nothing."""
        background = self._against(existing).background
        usable = [each for each in candidates if background.can_test(self._shapes_of(each).terms)]
        if len(usable) < 2:
            return ()
        first, second, p = strongest_pair(background, [self._shapes_of(each).terms for each in usable])
        if not passes(floor := p / _PAIRS_RATE, self.settings.fdr):
            return ()
        both = [
            self((*existing, usable[j]), usable[k], corners=_CORNERS_IN_PAIR)
            for j, k in ((second, first), (first, second))
        ]
        if not all(passes(each.p_value, self.settings.fdr) for each in both):
            return ()
        return tuple(replace(each, p_value=max(each.p_value, floor)) for each in both)

    def _scan_and_shift(
        self, existing: tuple[int, ...], marker: MarkerShapes, corners: float
    ) -> tuple[float, float]:
        """The p that it never changes the better arm; and that it shifts no border, or NaN without one."""
        settings, (_, background, borders) = self.settings, self._against(existing)
        effort = Effort(settings.permutations, level=settings.fdr if settings.decide_only else 1)
        shifts = [len(borders) * shift_p(background, border, marker.terms, effort) for border in borders]
        p_shift = min(*shifts, 1.0) if shifts else math.nan
        # This is already the smallest p that counts.
        if settings.decide_only and p_shift <= 1 / (1 + settings.permutations):
            return 1.0, p_shift
        return reversal_p(background, marker, effort, corners), p_shift

    def _against(self, existing: tuple[int, ...]) -> _Round:
        """Made once for a round, by whichever thread comes first."""
        with self._lock:
            if self._round is None or self._round.existing != existing:
                background = Background(self.trial, existing, self.draws, self.work)
                self._round = _Round(existing, background, borders_of(background))
            return self._round
