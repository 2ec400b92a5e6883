"""Are a pooled SVM's weights the mean of its subsamples' weights? (Schnack and Kahn 2016, appendix F)"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mlhet.core.errors import InputError
from mlhet.core.studies.linear_svm import SvmCost, check_size, load_solver, svm_weights
from mlhet.core.studies.parameters import Parameters, parameter
from mlhet.core.studies.protocol import Findings, Row, Study, Summary
from mlhet.core.work import Work

if TYPE_CHECKING:
    import numpy as np

PUBLISHED_LOW, PUBLISHED_HIGH = 0.81, 0.94


@dataclass(frozen=True)
class Sim(Parameters):
    features: int = parameter(200, "Number of features.", label="Features", low=3, high=1_000_000)
    min_share: float = parameter(
        0.05,
        "Least share of the features that discriminate.",
        label="Informative share, least",
        rare=True,
        low=0,
        high=1,
    )
    max_share: float = parameter(
        0.10,
        "Greatest share of the features that discriminate.",
        label="Informative share, most",
        rare=True,
        low=0,
        high=1,
    )
    subsamples: int = parameter(
        8, "Subsamples, each with its own effects and noise.", label="Subsamples", low=2, high=1000
    )
    per_class: int = parameter(
        25, "Patients in each subsample, and as many controls.", label="Patients in each", low=1, high=2500
    )
    effect_sd: float = parameter(
        1.0, "SD of the normal draws whose sizes are the effects.", label="Size of effects", low=0, high=100
    )
    zeroed: float = parameter(
        0.2, "Chance that a subsample lacks an effect.", label="Chance of no effect", rare=True, low=0, high=1
    )
    subsample_noise: float = parameter(
        0.75, "Mean of the subsamples' noise widths.", label="Subsample noise", rare=True, low=0, high=100
    )
    subsample_noise_sd: float = parameter(
        0.25, "SD of the subsamples' noise widths.", label="Subsample noise, SD", rare=True, low=0, high=100
    )
    feature_noise: float = parameter(
        0.75, "Mean of the features' noise widths.", label="Feature noise", rare=True, low=0, high=100
    )
    feature_noise_sd: float = parameter(
        0.05, "SD of the features' noise widths.", label="Feature noise, SD", rare=True, low=0, high=100
    )
    cost: SvmCost = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_share > self.max_share:
            raise InputError(
                f"--min-share ({self.min_share:g}) must not exceed --max-share ({self.max_share:g}).",
                "--min-share",
            )
        if (
            max(self.subsample_noise, self.subsample_noise_sd, self.feature_noise, self.feature_noise_sd)
            < 1e-6
        ):
            raise InputError("The features need some noise: raise --feature-noise.", "--feature-noise")
        check_size(2 * self.per_class * self.subsamples, self.features)


def draw(sim: Sim, generator: "np.random.Generator") -> tuple["np.ndarray", "np.ndarray", int]:
    """Features, labels and the number of discriminative features. A subsample's rows are consecutive."""
    import numpy as np

    fewest, most = round(sim.min_share * sim.features), round(sim.max_share * sim.features)
    discriminative = int(generator.integers(fewest, most + 1))
    effects = np.sort(np.abs(generator.normal(0, sim.effect_sd, (sim.subsamples, 1, discriminative))))
    effects[generator.random(effects.shape) < sim.zeroed] = 0
    subsample_widths = generator.normal(sim.subsample_noise, sim.subsample_noise_sd, (sim.subsamples, 1, 1))
    feature_widths = generator.normal(sim.feature_noise, sim.feature_noise_sd, sim.features)

    x = generator.standard_normal((sim.subsamples, 2 * sim.per_class, sim.features))
    x *= np.sqrt(subsample_widths**2 + feature_widths**2)
    x[:, : sim.per_class, :discriminative] += effects
    labels = np.tile(np.repeat([1.0, -1.0], sim.per_class), sim.subsamples)
    return x.reshape(-1, sim.features), labels, discriminative


def replicate(sim: Sim, generator: "np.random.Generator", work: Work) -> list[Row]:
    import numpy as np

    x, labels, discriminative = draw(sim, generator)
    subjects = np.arange(len(x))
    weights, cost = svm_weights(x, labels, [subjects, *subjects.reshape(sim.subsamples, -1)], sim.cost, work)
    correlation = np.corrcoef(weights[0], weights[1:].mean(axis=0))[0, 1]
    return [{"correlation": correlation, "discriminative": discriminative, "cost": cost}]


def summarise(sim: Sim, summary: Mapping[str, Summary]) -> Findings:
    found = summary["correlation"]
    other_design = bool(sim.changed().keys() - {"cost"})
    chosen = (
        "1 / the sum of the feature variances; --cost sets another" if sim.cost is None else f"{sim.cost:g}"
    )
    return Findings(
        f"The pooled SVM's weights correlate {found.median:.3f} (median) with the mean of the "
        f"{sim.subsamples} subsample SVMs' weights. The range is {found.min:.2f}-{found.max:.2f}; the "
        f"paper's is {PUBLISHED_LOW}-{PUBLISHED_HIGH}{', with the default design' * other_design}.",
        marks=[("paper's lowest", PUBLISHED_LOW), ("paper's highest", PUBLISHED_HIGH)],
        notes=[f"The correlation depends on the SVMs' C, which the paper does not give. Here C is {chosen}."],
        methods=(
            f"Each replicate drew {sim.subsamples} subsamples of {sim.per_class} patients and as many "
            f"controls, with {sim.features:,} features and each subsample's own effects and noise (Schnack "
            "and Kahn 2016). The weights of a linear SVM on all subjects were correlated with the mean of "
            "the subsamples' own."
        ),
        labels={"correlation": "Correlation", "discriminative": "Discriminative features", "cost": "C"},
    )


STUDY = Study(
    name="sim",
    question="Is pooling sites the same as averaging their models?",
    description="Are a pooled SVM's weights the mean of its subsamples' weights?",
    example="--replicates 500",
    version=1,
    parameters=Sim,
    replicates=500,
    replicate=replicate,
    summarise=summarise,
    prepare=load_solver,
)
