"""The coverage of f's intervals, and the size of the test of homogeneity, under several kinds of noise."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from validation.heterogeneity.studies import (
    Random,
    Study,
    abide,
    abide_residuals,
    cells_of,
    drawn_patterns,
    patterns,
    plain_study,
    square_root,
)

Noise = Callable[[Random], np.ndarray]

FS = (0, 0.25, 0.5, 0.75, 0.9)
DESIGNS = ((10, 2, 3.0), (50, 6, 2.0), (150, 3, 3.0))
"""Features, sites and d."""
NOISES = ("independent", "correlated", "t5 by subject", "t3 by value", "log-normal", "unequal sites")


def simulated_noise(kind: str, n: int, n_features: int, sites: int) -> tuple[np.ndarray, np.ndarray, Noise]:
    """The cells' sizes, the root of the noise's covariance, and a way to draw it."""
    sizes, root = np.full((sites, 2), n), np.eye(n_features)
    if kind == "correlated":
        root = square_root(0.3 + 0.7 * 0.7 ** np.abs(np.subtract.outer(*[np.arange(n_features)] * 2)))
    if kind == "unequal sites":
        sizes[::2, 0] = 2 * n
    shape = (sizes.sum(), n_features)
    widths = np.repeat(np.outer(np.geomspace(0.7, 1.4, sites), [0.85, 1.15]), sizes.ravel())[:, None]
    draws: dict[str, Noise] = {
        "independent": lambda rng: rng.standard_normal(shape),
        "correlated": lambda rng: rng.standard_normal(shape) @ root,
        "t5 by subject": lambda rng: (
            rng.standard_normal(shape) / np.sqrt(rng.chisquare(5, (shape[0], 1)) / 3)
        ),
        "t3 by value": lambda rng: rng.standard_t(3, shape) / np.sqrt(3),
        "log-normal": lambda rng: rng.lognormal(size=shape) / np.sqrt(np.e * (np.e - 1)),
        "unequal sites": lambda rng: rng.standard_normal(shape) * widths,
    }
    return sizes, root, draws[kind]


def abide_noise(table: pd.DataFrame, n: int | None, sites: int) -> tuple[np.ndarray, np.ndarray, Noise]:
    """Real subjects less their cell's mean, dealt anew to the classes of their own site."""
    residuals = abide_residuals(table)
    pools = [group.to_numpy() for _, group in residuals.groupby(table.site)]
    root = square_root(residuals.cov().to_numpy())
    if n is None:
        sizes = pd.crosstab(table.site, table.asd).to_numpy()
        return sizes, root, lambda rng: np.vstack([rng.permutation(pool) for pool in pools])
    pools = [pool for pool in pools if len(pool) >= 2 * n]

    def draw(rng: Random) -> np.ndarray:
        return np.vstack([rng.permutation(pools[k])[: 2 * n] for k in rng.permutation(len(pools))[:sites]])

    return np.full((sites, 2), n), root, draw


def trials(
    setting: tuple[np.ndarray, np.ndarray, Noise], d: float, f: float, count: int, rng: Random
) -> np.ndarray:
    """For each data set: covered, rejected, the errors of f and the raw cosine, snr, and a site covered."""
    sizes, root, draw = setting
    site, label = cells_of(sizes)
    cases, pairs = label == 1, np.triu_indices(len(sizes), 1)
    rows = []
    for _ in range(count):
        values = draw(rng)
        values[cases] += (patterns(rng, len(root), len(sizes), d, f) @ root)[site[cases]]
        compared = Study(values, label, site).compared()
        found, effects = compared.agreement, compared.effects.values
        units = effects / np.linalg.norm(effects, axis=1, keepdims=True)
        one_site = found.site_f(rng.integers(len(sizes)))
        raw = (units @ units.T)[pairs].mean()
        rows.append(
            (
                found.f.low <= f <= found.f.high,
                found.homogeneity_p < 0.05,
                found.f.value - f,
                raw - f,
                found.snr,
                one_site.low <= f <= one_site.high,
            )
        )
    return np.array(rows, dtype=float)


def rms(errors: np.ndarray) -> str:
    return f"{np.sqrt(np.mean(errors**2)):.2f}" if len(errors) else "n/a"


def f_table(replicates: int) -> Iterator[Sequence[object]]:
    groups = {
        (kind, str(n)): [(simulated_noise(kind, n, p, sites), d) for p, sites, d in DESIGNS]
        for kind, n in product(NOISES, (10, 25, 200))
    }
    if (table := abide()) is not None:
        for n, counts in {10: (3, 8), 25: (2, 5), 50: (2,), None: (17,)}.items():
            groups["ABIDE", str(n or "its own")] = [(abide_noise(table, n, sites), 3.0) for sites in counts]
    yield (
        "Noise",
        "n a class",
        "Coverage",
        "Lowest",
        "A site's f",
        "Size",
        "Highest",
        "f told",
        "RMSE of f",
        "RMSE of raw cosine",
    )
    everything = []
    for seed, ((kind, n), settings) in enumerate(groups.items()):
        rng = np.random.default_rng(seed)
        unlike = np.array([[trials(setting, d, f, replicates, rng) for f in FS] for setting, d in settings])
        alike = np.array([trials(setting, d, 1, 5 * replicates, rng) for setting, d in settings])
        rows = np.vstack([unlike.reshape(-1, 6), alike[:, :replicates].reshape(-1, 6)])
        told = rows[~np.isnan(rows[:, 2])]
        everything.append(told)
        shares = (
            unlike[..., 0].mean(),
            unlike[..., 0].mean(axis=(1, 2)).min(),
            unlike[..., 5].mean(),
            alike[..., 1].mean(),
            alike[..., 1].mean(axis=1).max(),
        )
        yield (
            kind,
            n,
            *(f"{x:.1%}" for x in shares),
            f"{len(told) / len(rows):.0%}",
            rms(told[:, 2]),
            rms(told[:, 3]),
        )
    told = np.vstack(everything)
    for low, high in (3, 5), (5, 10), (10, 20), (20, np.inf):
        band = told[(low <= told[:, 4]) & (told[:, 4] < high)]
        yield f"All, signal over noise {low} to {high}", *[""] * 7, rms(band[:, 2]), rms(band[:, 3])


def population_table(replicates: int) -> Iterator[Sequence[object]]:
    """Sites drawn at random around a core, so that their own f differs from the population's."""
    yield "Sites", "f", "Interval for these sites", "Interval for the population"
    rng = np.random.default_rng(0)
    for sites, f in product((3, 6, 12), (0.3, 0.7)):
        covered = []
        for _ in range(2 * replicates):
            found = plain_study(rng, drawn_patterns(rng, 20, sites, 2, f), 50).compared().agreement
            covered.append([each.low <= f <= each.high for each in (found.f, found.f_population)])
        yield sites, f, *(f"{share:.1%}" for share in np.mean(covered, axis=0))
