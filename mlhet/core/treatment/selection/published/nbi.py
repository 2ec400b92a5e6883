"""`--method published`: the net benefit index test and selection of Zhou, Song and Fu (2021)."""

from collections.abc import Sequence

from mlhet.core.treatment.selection.forward import ForwardSelection, majority
from mlhet.core.treatment.selection.method import Choice, Settings, Simulation
from mlhet.core.treatment.selection.published.fold_test import FoldTest, fold_tests
from mlhet.core.treatment.selection.published.owl import WithPublishedOwl
from mlhet.core.treatment.selection.published.shortcuts import selected_markers
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


class PublishedNbi(WithPublishedOwl, ForwardSelection):
    name = "published"
    test_summary = (
        "Each candidate was tested by the net benefit index as its authors' program computes it (Zhou et al. "
        "2021): in each of five folds, outcome weighted rules with and without it were fitted on that fold "
        "and compared on the other four, against permutations of the candidate within arms."
    )
    summary = (
        f"{test_summary} Each fold added candidates one at a time, with the false discovery rate controlled "
        "in each step (Benjamini and Hochberg 1995), and those that at least three folds chose were selected."
    )
    cautions = (
        "The published test can select a useless marker, most of all where one arm is best for everyone. "
        "Use the default method for a conclusion.",
    )
    test_notes = ("Each of five folds makes its own test. Shown are the median p and the mean effects.",)
    statistic = "Welch's t"
    rival = "a coin toss"
    default_fdr = 0.1

    def default_permutations(self, candidates: int, fdr: float) -> int:
        return 500

    def marker_tests(self, trial: Trial, settings: Settings, work: Work) -> list[FoldTest]:
        return fold_tests(trial, settings, work)

    def select(
        self, trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
    ) -> Choice:
        folds = fold_tests(trial, settings, work)
        return Choice(majority([selected_markers(fold, existing, candidates) for fold in folds]))

    def selections(self, simulation: Simulation, work: Work) -> list[tuple[int, ...]]:
        """The paper counts each fold as a replicate."""
        folds = fold_tests(simulation.trial, simulation.settings, work)
        return [selected_markers(fold, simulation.existing, simulation.candidates) for fold in folds]
