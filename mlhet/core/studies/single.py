"""Does the test tell a useful marker from a useless one? (Zhou, Song and Fu 2021, Tables S.6 and S.7)"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from mlhet.core.errors import InputError
from mlhet.core.studies.nbi.tables import MEASURE_TITLES, published_means
from mlhet.core.studies.parameters import Parameters, parameter
from mlhet.core.studies.protocol import Findings, Row, Study, Summary
from mlhet.core.work import Work

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Single(Parameters):
    rho: float = parameter(0.0, "Each candidate's correlation with an existing marker.", low=-0.99, high=0.99)
    n: int = parameter(1000, "Patients in each trial.", low=50, high=100_000)
    method: str = parameter("crossfit", "The test.", choices=("crossfit", "published"))
    kernel: str = parameter("linear", "The rules' kernel.", choices=("linear", "gaussian"))
    permutations: int | None = parameter(
        None, "For each test. By default 999 or more, or 500 as published.", low=19, high=1_000_000
    )
    level: float = parameter(0.05, "A marker is found if its p is at most this.", low=0.001, high=0.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method == "crossfit" and self.permutations and (self.permutations + 1) * self.level < 1:
            raise InputError(
                f"No p could be as low as {self.level:g}: give at least "
                f"{round(1 / self.level)} --permutations.",
                "--permutations",
            )
        if self.method == "published" and self.kernel == "gaussian" and self.n > 5_000:
            raise InputError("With the Gaussian kernel --method=published takes --n up to 5,000.", "--n")


def replicate(study: Single, generator: "np.random.Generator", work: Work) -> list[Row]:
    from mlhet.core.studies.nbi.trials import two_candidates
    from mlhet.core.treatment.selection.choice import module_of, settings_for
    from mlhet.core.treatment.selection.forward import passes

    population = two_candidates(study.rho)
    trial = population.trial(study.n, generator)
    settings = settings_for(
        study.method,
        1,
        kernel=study.kernel,
        permutations=study.permutations,
        fdr=study.level,
        seed=int(generator.integers(2**32)),
    )
    rows: list[Row] = []
    for test in module_of(study.method).marker_tests(trial, settings, work):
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
        labels=MEASURE_TITLES,
    )


STUDY = Study(
    name="single",
    description="How often does the NBI test find a useful marker, and a useless one?",
    example="--rho 0.5 --n 1000 --method published --replicates 100",
    version=1,
    parameters=Single,
    replicates=100,
    replicate=replicate,
    summarise=summarise,
    prepare=lambda study: import_module("mlhet.core.studies.nbi.methods"),
)
