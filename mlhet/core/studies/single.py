"""Does the test tell a useful marker from a useless one? (Zhou, Song and Fu 2021, Tables S.6 and S.7)"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from mlhet.core.studies.nbi.parameters import StudyPermutations, TrialSize
from mlhet.core.studies.nbi.tables import MEASURE_TITLES, published_means
from mlhet.core.studies.parameters import Parameters, parameter
from mlhet.core.studies.protocol import Findings, Row, Study, Summary
from mlhet.core.treatment.selection.methods import forward_method
from mlhet.core.treatment.selection.options import Search
from mlhet.core.work import Work

if TYPE_CHECKING:
    import numpy as np

    from mlhet.core.treatment.selection.method import Settings


@dataclass(frozen=True)
class Single(Parameters):
    rho: float = parameter(
        0.0,
        "Each candidate's correlation with an existing marker.",
        label="Correlation",
        low=-0.99,
        high=0.99,
    )
    n: TrialSize = 1000
    method: str = parameter("crossfit", "The test.", label="Test", choices=("crossfit", "published"))
    kernel: str = parameter(
        "linear", "The rules' kernel.", label="Kernel", rare=True, choices=("linear", "gaussian")
    )
    permutations: StudyPermutations = None
    level: float = parameter(
        0.05, "A marker is found if its p is at most this.", label="Significance level", low=0.001, high=0.5
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        method = forward_method(self.method)
        method.require_resolution(self.settings(0), 1)
        method.check_study(self.n, [self.kernel])

    def settings(self, seed: int) -> "Settings":
        search = Search(permutations=self.permutations, fdr=self.level)
        return forward_method(self.method).settings(search, 1, self.kernel, seed, None)


def replicate(study: Single, generator: "np.random.Generator", work: Work) -> list[Row]:
    from mlhet.core.studies.nbi.trials import two_candidates
    from mlhet.core.treatment.selection.findings import passes

    population = two_candidates(study.rho)
    trial = population.trial(study.n, generator)
    settings = study.settings(int(generator.integers(2**32)))
    rows: list[Row] = []
    for test in forward_method(study.method).marker_tests(trial, settings, work):
        useful, useless = (test(population.existing, marker) for marker in population.candidates)
        rows.append(
            {
                "x3_discovered": passes(useful.p_value, study.level),
                "x4_discovered": passes(useless.p_value, study.level),
                "x3_nbi": useful.nbi,
                "x4_nbi": useless.nbi,
            }
        )
    return rows


def summarise(study: Single, summary: Mapping[str, Summary]) -> Findings:
    return Findings(
        f"At a level of {study.level:g}, the {study.method} test finds the useful marker X3 in "
        f"{summary['x3_discovered'].mean:.1%} of its tries, and the useless X4 in "
        f"{summary['x4_discovered'].mean:.1%}.",
        beside=published_means(study),
        histogram="x3_nbi",
        methods=(
            f"Each replicate drew a trial of {study.n:,} patients with two existing markers, one useful "
            f"candidate and one useless (Zhou et al. 2021). {forward_method(study.method).test_summary}"
        ),
        labels=MEASURE_TITLES,
    )


STUDY = Study(
    name="single",
    question="Can the test tell a useful marker from a useless one?",
    description="How often does the NBI test find a useful marker, and a useless one?",
    example="--rho 0.5 --n 1000 --method published --replicates 100",
    version=3,
    unchanged_since={"published": 1},
    parameters=Single,
    replicates=100,
    replicate=replicate,
    summarise=summarise,
    prepare=lambda study: import_module("mlhet.core.studies.nbi.trials"),
)
