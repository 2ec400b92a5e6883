"""Simulated multi-site studies with a known truth, and the real tables that some are built on."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from mlhet.core.heterogeneity.sites.adjustment import SiteRegression
from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells
from mlhet.core.heterogeneity.sites.patterns.comparison import PatternComparison, compare_patterns
from mlhet.core.work import Work

Random = np.random.Generator


@dataclass(frozen=True)
class Study:
    values: np.ndarray
    label: np.ndarray
    site: np.ndarray
    covariates: dict[str, np.ndarray] = field(default_factory=dict)

    def compared(self, *, adjusted: bool = True) -> PatternComparison:
        """The steps of f alone, which take far less time than the classifiers."""
        order = np.lexsort([self.label, self.site])
        covariates = np.column_stack([np.zeros(len(order)), *(self.covariates.values() if adjusted else ())])
        sites = np.split(order, np.flatnonzero(np.diff(self.site[order])) + 1)
        regressions = [SiteRegression.of(self.label[rows] == 1, covariates[rows]) for rows in sites]
        return compare_patterns(
            SiteCells.of(self.values[order], regressions), Work(), allow_for_spread=adjusted
        )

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


def plain_study(rng: Random, effects: np.ndarray, n: int, root: np.ndarray | None = None) -> Study:
    """Normal noise, with the covariance root·root."""
    site, label = cells_of(np.full((len(effects), 2), n))
    noise = rng.standard_normal((len(site), effects.shape[1]))
    return Study((noise if root is None else noise @ root) + label[:, None] * effects[site], label, site)


def square_root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values) @ vectors.T


def _reference(name: str, read: Callable[[Path], pd.DataFrame]) -> pd.DataFrame | None:
    path = Path(os.environ.get("MLHET_REFERENCE_DATA", "")) / "sites" / name
    return read(path) if path.exists() else None


@cache
def abide() -> pd.DataFrame | None:
    """ABIDE I, with the columns subject, site, asd, age and sex, and then brain measures."""
    return _reference("abide1_freesurfer6.csv", pd.read_csv)


@cache
def impact() -> pd.DataFrame | None:
    """The data set `impact` of the R package metamisc."""

    def read(path: Path) -> pd.DataFrame:
        import rdata

        return next(iter(rdata.read_rda(path).values()))

    return _reference("impact.rda", read)


def abide_residuals(table: pd.DataFrame) -> pd.DataFrame:
    """The brain measures less the mean of the subject's site and class, in SDs."""
    measures = table.iloc[:, 5:].astype(float)
    residuals = measures - measures.groupby([table.site, table.asd]).transform("mean")
    return residuals / residuals.std()
