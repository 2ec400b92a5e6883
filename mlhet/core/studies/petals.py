"""Equations 1-5 of Schnack and Kahn (2016) against classifiers trained on their model (appendix E)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.model import equations
from mlhet.core.stats.scales import MAX_D, accuracy_of_d
from mlhet.core.studies.linear_svm import SvmCost, check_size, load_solver, svm_weights
from mlhet.core.studies.parameters import Parameters, parameter
from mlhet.core.studies.protocol import Findings, Row, Study, Summary
from mlhet.core.work import Work

if TYPE_CHECKING:
    import numpy as np

LABELS = {
    "d_single": "d, one subtype (eq. 1)",
    "d_cross": "d, at another (eq. 2)",
    "d_train": "d, pooled (eq. 3, 4)",
    "d_test": "d, test sample (eq. 5)",
    "accuracy_test": "Accuracy, test sample",
}


@dataclass(frozen=True)
class Petals(Parameters):
    d: float = parameter(2.0, "Effect size within one subtype.", label="Effect size d", low=0, high=MAX_D)
    f: float = parameter(0.5, "Cosine between two subtypes' patterns.", label="Likeness f", low=-1, high=1)
    subtypes: int = parameter(
        4, "Subtypes in the training sample, and in the test sample.", label="Subtypes", low=1, high=500
    )
    overlap: int = parameter(
        0, "Test subtypes that were also in training.", label="Shared subtypes", low=0, high=500
    )
    opposed: bool = parameter(
        False,
        "The petals pull the same features in opposite directions.",
        label="Opposite effects",
        rare=True,
    )
    features: int = parameter(100, "Number of features.", label="Features", low=3, high=1_000_000)
    per_class: int = parameter(
        50,
        "Training patients per subtype, and as many controls.",
        label="Patients in each",
        low=1,
        high=1_000_000,
    )
    classifier: str = parameter(
        "svm", "What is trained.", label="Classifier", choices=("svm", "mean-difference")
    )
    cost: SvmCost = None

    def __post_init__(self) -> None:
        super().__post_init__()
        equations.check_model(self.f, self.subtypes, self.overlap)
        if self.f < 0 and not self.opposed:
            raise InputError("Only opposed petals give an f below 0. Add --opposed.", "--opposed")
        if self.features <= self.distinct:
            raise InputError(
                f"A core and {self.distinct} petals need --features of at least {self.distinct + 1}.",
                "--features",
            )
        if self.cost is not None and self.classifier != "svm":
            raise InputError("--cost applies to --classifier=svm only.", "--cost")
        check_size(2 * self.per_class * self.subtypes, self.features, svm=self.classifier == "svm")

    @property
    def distinct(self) -> int:
        """The subtypes of both samples. Equation 2 needs two in any case."""
        return max(2 * self.subtypes - self.overlap, 2)


def patterns(petals: Petals) -> "np.ndarray":
    """Each subtype's patient-control difference: rows of length d whose cosines are all f.

    The first H are trained on. The core and each petal are a block of features. Opposed petals are centred,
    which gives them the cosine −1/(m − 1), and two of them opposite signs; the core grows to keep f.
    """
    import numpy as np

    m = petals.distinct
    blocks = np.arange(petals.features) % (m + 1) == np.arange(m + 1)[:, None]
    blocks = blocks / np.linalg.norm(blocks, axis=1, keepdims=True)
    core, own, shared = blocks[0], blocks[1:], petals.f
    if petals.opposed:
        own, shared = (own - own.mean(axis=0)) * np.sqrt(m / (m - 1)), equations.pooled_share(petals.f, m)
    return petals.d * (np.sqrt(shared) * core + np.sqrt(1 - shared) * own)


def replicate(petals: Petals, generator: "np.random.Generator", work: Work) -> list[Row]:
    import numpy as np

    h, n, means = petals.subtypes, petals.per_class, patterns(petals)
    x = generator.standard_normal((h, 2 * n, petals.features))
    x[:, :n] += means[:h, None]
    if petals.classifier == "svm":
        labels, samples = np.tile(np.repeat([1.0, -1.0], n), h), [np.arange(2 * n), np.arange(2 * n * h)]
        weights, _ = svm_weights(x.reshape(2 * n * h, -1), labels, samples, petals.cost, work)
    else:
        differences = x[:, :n].mean(axis=1) - x[:, n:].mean(axis=1)
        weights = np.array([differences[0], differences.mean(axis=0)])

    # With unit noise, w·pattern/‖w‖ is the effect size that unlimited new subjects of a subtype would show.
    single, pooled = weights @ means.T / np.linalg.norm(weights, axis=1, keepdims=True)
    tested = pooled[h - petals.overlap :][:h]
    rates = [equations.exact_rates(each, each, 1, tested.mean() / 2) for each in tested]
    found = single[0], single[1:].mean(), pooled[:h].mean(), tested.mean(), float(np.mean(rates))
    return [dict(zip(LABELS, found, strict=True))]


def predicted(petals: Petals, finite: bool) -> dict[str, float]:
    """The paper's equations, for ideal weights; or the planner's, for weights from this many subjects."""
    d, f, h = petals.d, petals.f, petals.subtypes
    one, pooled = (finite * equations.weight_noise(petals.features, petals.per_class, k) for k in (1, h))
    test = equations.d_test(d, f, h, petals.overlap, pooled)
    sizes = equations.d_own(d, f, 1, one), equations.d_new(d, f, 1, one), equations.d_own(d, f, h, pooled)
    return dict(zip(LABELS, (*sizes, test, accuracy_of_d(test)), strict=True))


def summarise(petals: Petals, summary: Mapping[str, Summary]) -> Findings:
    paper, planner = predicted(petals, finite=False), predicted(petals, finite=True)
    subtypes = f"{petals.subtypes} subtype{'s' * (petals.subtypes > 1)}"
    return Findings(
        f"Models trained on {subtypes} reach d = "
        f"{summary['d_test'].mean:z.2f} in the test sample. The paper's equation 5, which assumes ideal "
        f"weights, gives {paper['d_test']:z.2f}; the planner gives {planner['d_test']:z.2f}.",
        beside={"Paper": paper, "Planner": planner},
        histogram="d_test",
        marks=[("paper", paper["d_test"]), ("planner", planner["d_test"])],
        notes=[
            "Each model is scored on unlimited new subjects, with its threshold midway between the classes."
        ],
        methods=(
            f"Each replicate trained a classifier ({petals.classifier}) on {subtypes} of "
            f"{petals.per_class} patients and as many controls, with {petals.features:,} features, d = "
            f"{petals.d:g} within a subtype and a cosine of {petals.f:g} between subtypes (Schnack and "
            "Kahn 2016)."
        ),
        labels=LABELS,
    )


STUDY = Study(
    name="petals",
    question="How much do subtypes lower a classifier's accuracy?",
    description="Do trained classifiers follow the heterogeneity equations?",
    example="--d 2 --f 0.5 --subtypes 4 --overlap 2",
    version=1,
    parameters=Petals,
    replicates=200,
    replicate=replicate,
    summarise=summarise,
    prepare=load_solver,
)
