"""Which of ten candidate markers does a method select? (Zhou, Song and Fu 2021, Tables S.1-S.5 and S.8)"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import import_module
from math import sqrt
from typing import TYPE_CHECKING

from mlhet.core.errors import InputError
from mlhet.core.studies.nbi.parameters import StudyPermutations, TrialSize
from mlhet.core.studies.nbi.tables import cautions_of, published_means
from mlhet.core.studies.parameters import Parameters, parameter
from mlhet.core.studies.protocol import Findings, Row, Study, Summary
from mlhet.core.treatment.selection.methods import METHODS, method_named
from mlhet.core.treatment.selection.options import Search
from mlhet.core.work import Work

if TYPE_CHECKING:
    import numpy as np

    from mlhet.core.treatment.selection.method import Settings

NEW_PATIENTS = 1_000
CANDIDATES = 10


@dataclass(frozen=True)
class Select(Parameters):
    scenario: str = parameter(
        "linear",
        "The shape of the best rule.",
        label="Shape of the best rule",
        choices=("linear", "binary", "nonlinear", "exponential"),
    )
    n: TrialSize = 800
    existing: bool = parameter(
        False, "Start from two markers that are already in the rule.", label="Two existing markers"
    )
    method: str = parameter("crossfit", "How to select.", label="Selection method", choices=METHODS)
    kernel: str = parameter(
        "linear",
        "The kernel during selection.",
        label="Kernel in selection",
        rare=True,
        choices=("linear", "gaussian"),
    )
    rule_kernel: str | None = parameter(
        None,
        "The final rule's kernel. By default crossfit chooses it from the data; other methods take "
        "--kernel, or gaussian in the binary scenario.",
        label="Kernel of the final rule",
        rare=True,
        choices=("linear", "gaussian"),
    )
    permutations: StudyPermutations = None
    fdr: float = parameter(
        0.1,
        "The false discovery rate of each round of tests.",
        label="False discovery rate",
        low=0.001,
        high=0.5,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        method = method_named(self.method)
        if method.is_linear and "gaussian" in (self.kernel, self.rule_kernel):
            flag = "--kernel" if self.kernel == "gaussian" else "--rule-kernel"
            raise InputError(f"--method={self.method} is linear: leave out {flag}=gaussian.", flag)
        method.require_resolution(self.settings(0), CANDIDATES)
        method.check_study(self.n, (self.kernel, self.final_kernel))

    def settings(self, seed: int) -> "Settings":
        search = Search(permutations=self.permutations, fdr=self.fdr)
        return method_named(self.method).settings(search, CANDIDATES, self.kernel, seed, None)

    @property
    def final_kernel(self) -> str:
        return self.rule_kernel or method_named(self.method).study_kernel(
            self.kernel, self.scenario == "binary"
        )


def selection_measures(selected: Collection[int], true: Collection[int], candidates: int) -> dict[str, float]:
    """Size, true discovery rate and Matthews correlation; the last two are 0 where undefined."""
    size, found = len(selected), len(set(selected) & set(true))
    spread = sqrt(size * (candidates - size) * len(true) * (candidates - len(true)))
    return {
        "size": size,
        "tdr": found / size if size else 0.0,
        "mcc": (candidates * found - size * len(true)) / spread if spread else 0.0,
    }


def replicate(study: Select, generator: "np.random.Generator", work: Work) -> list[Row]:
    from mlhet.core.studies.nbi.trials import ten_candidates
    from mlhet.core.treatment.selection.method import Simulation

    population = ten_candidates(study.scenario, study.existing)
    trial, new = population.trial(study.n, generator), population.markers(NEW_PATIENTS, generator)
    settings = study.settings(int(generator.integers(2**32)))
    simulation = Simulation(
        trial, population.existing, population.candidates, settings, study.final_kernel, new
    )
    return [
        {
            **selection_measures(each.selected, population.true, CANDIDATES),
            "ccr": (each.arms == population.best_arm(new)).mean(),
            "selected": " ".join(f"X{marker + 1}" for marker in each.selected),
        }
        for each in method_named(study.method).replicate(simulation, work)
    ]


def summarise(study: Select, summary: Mapping[str, Summary]) -> Findings:
    size, tdr, ccr = (summary[name].mean for name in ("size", "tdr", "ccr"))
    method = method_named(study.method)
    return Findings(
        f"Of {CANDIDATES} candidates, 2 matter. On average {study.method} selects {size:.2f}, with a true "
        f"discovery rate of {tdr:.0%}, and its rule gives {ccr:.1%} of new patients their better arm.",
        beside=published_means(study),
        marks=[("true size", 2)],
        cautions=cautions_of(study.method, study.kernel),
        notes=method.study_notes(study.final_kernel),
        methods=(
            f"Each replicate drew a trial of {study.n:,} patients with {CANDIDATES} candidate markers from "
            f"the {study.scenario} scenario of a published study (Zhou et al. 2021). {method.summary} The "
            f"final rule was tried on {NEW_PATIENTS:,} new patients."
        ),
        labels={
            "size": "Markers selected",
            "tdr": "True discovery rate (TDR)",
            "mcc": "Matthews correlation (MCC)",
            "ccr": "Better arm given (CCR)",
        },
    )


STUDY = Study(
    name="select",
    question="Does a method find the markers that matter?",
    description="Which of ten candidate markers does a method select, and how good is its rule?",
    example="--scenario binary --n 800 --method published --replicates 100",
    version=3,
    unchanged_since={
        **dict.fromkeys(["published", "sas", "l1-owl", "riskrfe", "owl"], 1),
        **dict.fromkeys(["sas-share", "l1-unweighted", "riskrfe-rise"], 2),
    },
    parameters=Select,
    replicates=100,
    replicate=replicate,
    summarise=summarise,
    prepare=lambda study: import_module("mlhet.core.studies.nbi.trials"),
)
