"""Simulated multi-site studies with a known truth."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

import mlhet
from mlhet.core.data.frames import as_table
from mlhet.core.heterogeneity.options import SiteColumns
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects, subjects_in
from mlhet.core.heterogeneity.sites.patterns.measurement import Measured, measure
from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity
from mlhet.core.work import Work

Random = np.random.Generator


@dataclass(frozen=True)
class Study:
    values: np.ndarray
    label: np.ndarray
    site: np.ndarray
    covariates: dict[str, np.ndarray] = field(default_factory=dict)

    def subjects(self) -> SiteSubjects:
        given = {"label": self.label, "site": self.site, "covariates": list(self.covariates) or "none"}
        return subjects_in(
            as_table(self.columns), SiteColumns.among(given | {"features": list(self.columns)})
        )

    def measured(self, *, harmonise: bool = False) -> Measured:
        """f alone, which takes far less time than the classifiers."""
        return measure(self.subjects(), Work(), harmonise=harmonise)

    def analysed(self, **options: object) -> SiteHeterogeneity:
        covariates = list(self.covariates) or "none"
        return mlhet.site_heterogeneity(
            self.columns, self.label, self.site, features=list(self.columns), covariates=covariates, **options
        )

    def only(self, rows: np.ndarray) -> "Study":
        covariates = {name: values[rows] for name, values in self.covariates.items()}
        return Study(self.values[rows], self.label[rows], self.site[rows], covariates)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return {f"x{j}": column for j, column in enumerate(self.values.T)} | self.covariates


def patterns(rng: Random, n_features: int, sites: int, d: float, f: float) -> np.ndarray:
    """Each of length d, and each two with a cosine of exactly f."""
    core, *petals = np.linalg.qr(rng.standard_normal((n_features, sites + 1)))[0].T
    return d * (np.sqrt(f) * core + np.sqrt(1 - f) * np.array(petals))


def drawn_patterns(rng: Random, n_features: int, sites: int, d: float, f: float) -> np.ndarray:
    """Drawn from a population of sites that has this d and f, so that their own differ from those."""
    return d * (np.sqrt(f) + np.sqrt(1 - f) * rng.standard_normal((sites, n_features))) / np.sqrt(n_features)


def cells_of(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each subject's site and label, from the sites' (controls, cases)."""
    return np.divmod(np.repeat(np.arange(sizes.size), sizes.ravel()), 2)


def plain_study(rng: Random, effects: np.ndarray, n: int) -> Study:
    """Independent normal noise about each site's effects."""
    site, label = cells_of(np.full((len(effects), 2), n))
    noise = rng.standard_normal((len(site), effects.shape[1]))
    return Study(noise + label[:, None] * effects[site], label, site)


def from_one_model(rng: Random, values: np.ndarray, site: np.ndarray, logits: np.ndarray) -> Study:
    return Study(values, 1 * (rng.random(len(site)) < expit(logits)), site)
