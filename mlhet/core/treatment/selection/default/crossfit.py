"""`--method crossfit`, the default: forward selection by the test in `candidate.py`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.stats.multiplicity import adjusted_among, screened
from mlhet.core.treatment.rules.learning import learn_rule
from mlhet.core.treatment.rules.options import Kernel, Learning
from mlhet.core.treatment.selection.default.candidate import CandidateTest
from mlhet.core.treatment.selection.findings import Evidence, MarkerTest, passes
from mlhet.core.treatment.selection.forward import ForwardSelection, on_the_shortlist
from mlhet.core.treatment.selection.method import Choice, Replicated, Settings, Simulation
from mlhet.core.treatment.selection.options import MAX_PERMUTATIONS
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, parallel_map


class Crossfit(ForwardSelection):
    name = "crossfit"
    test_summary = (
        "A candidate had to pass three checks, given the markers already in the rule. It had to modify the "
        "effect, by a permutation test of the average Bayes factor of lines, steps and curves in its ranks. "
        "It had either to change which arm is better, by a scan of subgroups with a sign-flip null, or to "
        "move the effect where the existing rule was a close call, which is weaker evidence and is reported "
        "apart. And it had to raise the rule's cross-validated value, which the net "
        "benefit index describes (Zhou et al. 2021). The first p was adjusted over all candidates, and "
        "the second over those that passed the first (Benjamini and Hochberg 1995; "
        "Bogomolov and Heller 2013)."
    )
    summary = (
        f"{test_summary} The strongest that passed was added, until none did. Then the strongest pair "
        "was tried, if it stood out among all pairs, and was added if each passed beside the other."
    )
    statistic = "evidence of a modifier (log Bayes factor)"
    rival = "giving everyone the better arm"
    has_kernel = False

    def prepared(self, trial: Trial) -> Trial:
        return trial

    def described(self, settings: Settings) -> list[str]:
        return [f"FDR {settings.fdr:g}"]

    def default_permutations(self, candidates: int, fdr: float) -> int:
        return min(max(999, 2 * self.fewest_permutations(candidates, fdr) + 1), MAX_PERMUTATIONS)

    def fewest_permutations(self, candidates: int, fdr: float) -> int:
        """The smallest p is 1 / (1 + permutations)."""
        return math.ceil(min(candidates / fdr, 1e15) * (1 - 1e-12)) - 1

    def marker_tests(self, trial: Trial, settings: Settings, work: Work) -> list[MarkerTest]:
        return [CandidateTest(trial, settings, work)]

    def adjusted(self, evidence: Sequence[Evidence], candidates: int, fdr: float) -> np.ndarray:
        """In two stages. Most candidates are noise, which the test of a modifier rules out. Only a modifier
        could then be mistaken for a marker that changes the better arm, so only modifiers count after that.
        """
        p_modifiers, p_values = (
            np.array([(each.p_modifier, each.p_value) for each in evidence]).reshape(-1, 2).T
        )
        modifiers = np.array([passes(p, fdr) for p in adjusted_among(p_modifiers, candidates)], bool)
        return screened(p_modifiers, p_values, modifiers, candidates)

    def strongest_first(self, evidence: Evidence) -> tuple[float, float]:
        """Of two markers that go together, the real one is the likelier to be the stronger modifier."""
        return -evidence.statistic, evidence.p_value

    def next_marker(
        self,
        test: MarkerTest,
        existing: tuple[int, ...],
        candidates: Sequence[int],
        settings: Settings,
        work: Work,
    ) -> int | None:
        """Where only the winner is wanted, full tests are made only as far as they can change it."""
        if not (isinstance(test, CandidateTest) and test.settings.decide_only):
            return super().next_marker(test, existing, candidates, settings, work)
        kept, evidence = on_the_shortlist(test, existing, candidates)
        glances = parallel_map(partial(test.glance, existing), kept, jobs=settings.jobs, work=work)
        evidence += [each for each in glances if each.stopped_early]
        hopeful = [
            each.marker for each in sorted(glances, key=self.strongest_first) if not each.stopped_early
        ]
        if not hopeful:
            return None
        strongest = test(existing, hopeful[0], 1 / len(candidates))
        # Tests that are not yet made count against the strongest, so if it passes now, it wins.
        if passes(self.adjusted([*evidence, strongest], len(candidates), settings.fdr)[-1], settings.fdr):
            return hopeful[0]
        left = len(hopeful)
        for marker in reversed(hopeful[1:]):  # each that fails lowers the p that the stronger ones need
            evidence.append(test(existing, marker, left / len(candidates)))
            left -= not passes(evidence[-1].p_modifier, settings.fdr * left / len(candidates))
        if left > 1 and not passes(strongest.p_modifier, settings.fdr / len(candidates)):
            strongest = test(existing, hopeful[0], left / len(candidates))  # it may pass beside the others
        return self.winner([strongest, *evidence], settings.fdr)

    def select(
        self, trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
    ) -> Choice:
        test = CandidateTest(trial, replace(settings, decide_only=True), work)
        return Choice(self.forward(test, existing, candidates, settings, work))

    def replicate(self, simulation: Simulation, work: Work) -> list[Replicated]:
        trial, existing, settings = simulation.trial, simulation.existing, simulation.settings
        selected = self.select(trial, existing, simulation.candidates, settings, work).selected
        learning = Learning(
            kernel=cast(Kernel, simulation.rule_kernel) if simulation.rule_kernel != "auto" else None
        )
        rule = learn_rule(trial, [*existing, *selected], learning, seed=settings.seed, work=work)
        return [
            Replicated(selected, 1.0 - 2.0 * rule.choose(Design(simulation.new, trial.measured.variables)))
        ]

    def study_kernel(self, kernel: str, curved_truth: bool) -> str:
        """Its rule is the default learner's, unless the study names a kernel for OWL."""
        return "auto"
