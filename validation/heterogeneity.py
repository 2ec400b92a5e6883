"""The measured tables of docs/methods/heterogeneity.md.

python -m validation.heterogeneity [f | population | auc | planner | weights] [--abide FILE] [--replicates N]

FILE is a table of ABIDE I with the columns subject, site, asd, age and sex, then brain measures.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

import mlhet
from mlhet.core.heterogeneity.model import equations
from mlhet.core.heterogeneity.sites.agreement import agreement_of
from mlhet.core.heterogeneity.sites.classifier import Classifier
from mlhet.core.heterogeneity.sites.patterns import Cells, products_of
from mlhet.core.heterogeneity.sites.subjects import prepare_subjects
from mlhet.core.stats.scales import accuracy_of_d
from mlhet.core.work import Work

Random = np.random.Generator
Noise = Callable[[Random], np.ndarray]

FS = (0, 0.25, 0.5, 0.75, 0.9)
DESIGNS = ((10, 2, 3.0), (50, 6, 2.0), (150, 3, 3.0))
"""Features, sites and d."""
NOISES = ("independent", "correlated", "t5 by subject", "t3 by value", "log-normal", "unequal sites")


def patterns(rng: Random, n_features: int, sites: int, d: float, f: float) -> np.ndarray:
    """Each of length d, and each two with a cosine of exactly f."""
    core, *petals = np.linalg.qr(rng.standard_normal((n_features, sites + 1)))[0].T
    return d * (np.sqrt(f) * core + np.sqrt(1 - f) * np.array(petals))


def square_root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values) @ vectors.T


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
    measures = table.iloc[:, 5:].astype(float)
    residuals = measures - measures.groupby([table.site, table.asd]).transform("mean")
    residuals /= residuals.std()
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
    """For each data set: covered, rejected, f's error, the raw cosine's error, and the signal over noise."""
    sizes, root, draw = setting
    cell = np.repeat(np.arange(sizes.size), sizes.ravel())
    cases, pairs = cell % 2 == 1, np.triu_indices(len(sizes), 1)
    rows = []
    for _ in range(count):
        values = draw(rng)
        values[cases] += (patterns(rng, len(root), len(sizes), d, f) @ root)[cell[cases] // 2]
        cells = Cells.of(values, sizes)
        found = agreement_of(products_of(cells, Work()))
        units = cells.patterns / np.linalg.norm(cells.patterns, axis=1, keepdims=True)
        raw = (units @ units.T)[pairs].mean()
        rows.append(
            (
                found.f.low <= f <= found.f.high,
                found.homogeneity_p < 0.05,
                found.f.value - f,
                raw - f,
                found.snr,
            )
        )
    return np.array(rows, dtype=float)


def rms(errors: np.ndarray) -> str:
    return f"{np.sqrt(np.mean(errors**2)):.2f}" if len(errors) else "n/a"


def f_table(replicates: int, abide: pd.DataFrame | None) -> Iterator[Sequence[object]]:
    groups = {
        (kind, str(n)): [(simulated_noise(kind, n, p, sites), d) for p, sites, d in DESIGNS]
        for kind, n in product(NOISES, (10, 25, 200))
    }
    if abide is not None:
        for n, counts in {10: (3, 8), 25: (2, 5), 50: (2,), None: (17,)}.items():
            groups["ABIDE", str(n or "its own")] = [(abide_noise(abide, n, sites), 3.0) for sites in counts]
    yield (
        "Noise",
        "n a class",
        "Coverage",
        "Lowest",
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
        rows = np.vstack([unlike.reshape(-1, 5), alike[:, :replicates].reshape(-1, 5)])
        told = rows[~np.isnan(rows[:, 2])]
        everything.append(told)
        shares = (
            unlike[..., 0].mean(),
            unlike[..., 0].mean(axis=(1, 2)).min(),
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
        yield f"All, signal over noise {low} to {high}", *[""] * 6, rms(band[:, 2]), rms(band[:, 3])


def population_table(replicates: int, abide: pd.DataFrame | None) -> Iterator[Sequence[object]]:
    """Sites drawn at random around a core, so that their own f differs from the population's."""
    yield "Sites", "f", "Interval for these sites", "Interval for the population"
    rng = np.random.default_rng(0)
    for sites, f in product((3, 6, 12), (0.3, 0.7)):
        covered = []
        for _ in range(2 * replicates):
            effects = 2 * (np.sqrt(f) + np.sqrt(1 - f) * rng.standard_normal((sites, 20))) / np.sqrt(20)
            cells = Cells.of(study(rng, effects, 50)[0], np.full((sites, 2), 50))
            found = agreement_of(products_of(cells, Work()))
            covered.append([each.low <= f <= each.high for each in (found.f, found.f_population)])
        yield sites, f, *(f"{share:.1%}" for share in np.mean(covered, axis=0))


def study(rng: Random, effects: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    site, label = np.divmod(np.repeat(np.arange(2 * len(effects)), n), 2)
    return rng.standard_normal((len(site), effects.shape[1])) + label[:, None] * effects[site], label, site


def auc_table(replicates: int, abide: pd.DataFrame | None) -> Iterator[Sequence[object]]:
    """The interval should hold the AUC that the fitted models would have with unlimited test subjects."""
    yield "Data", "True AUC", "New-site AUC", "Coverage", "Pooled AUC", "Own-site AUC"
    rng = np.random.default_rng(0)

    def summary(name: str, results: list[tuple[float, mlhet.Result]]) -> Sequence[object]:
        figures = [
            (
                true,
                r.new_site_auc.value,
                r.new_site_auc.low <= true <= r.new_site_auc.high,
                r.pooled.auc,
                r.own_site.auc,
            )
            for true, r in results
        ]
        true, new, covered, pooled, own = np.mean(figures, axis=0)
        return name, f"{true:.3f}", f"{new:.3f}", f"{covered:.1%}", f"{pooled:.3f}", f"{own:.3f}"

    for (sites, n), d in product(((2, 15), (5, 30)), (0, 1, 2.5)):
        results = []
        for _ in range(2 * replicates):
            effects = patterns(rng, 30, sites, d, 0.6)
            values, label, site = study(rng, effects, n)
            subjects = prepare_subjects(values, label, site)
            classifier = Classifier(subjects, None, Work())
            w = np.array([classifier.fit(np.flatnonzero(site != k)).weights for k in range(sites)])
            w /= np.ptp(values, axis=0)
            true = ndtr(np.sum(w * effects, axis=1) / np.linalg.norm(w, axis=1) / np.sqrt(2)).mean()
            results.append((true, mlhet.site_heterogeneity(subjects, repeats=1, jobs=1)))
        yield summary(f"{sites} sites of {n} a class, d = {d}", results)
    if abide is not None:
        results = []
        for _ in range(replicates // 2):
            shuffled = abide.assign(asd=abide.groupby("site").asd.transform(rng.permutation))
            results.append((0.5, mlhet.site_heterogeneity(shuffled, "asd", "site", repeats=1, jobs=1)))
        yield summary("ABIDE, labels shuffled within site", results)


def planner_table(replicates: int, abide: pd.DataFrame | None) -> Iterator[Sequence[object]]:
    yield "d, f, features, n, sites", "Ideal", "Forecast", "Mean difference", "SVM", "Pilot's limits hold"
    rng = np.random.default_rng(0)
    for d, f, p, n, sites in (
        (2, 0.5, 100, 50, 4),
        (2, 0.9, 200, 25, 2),
        (1, 0.7, 20, 100, 8),
        (3, 1, 30, 20, 3),
    ):
        forecast = mlhet.predict_accuracy(d=d, f=f, subtypes=sites, n_features=p, per_class=n)
        rows = []
        for _ in range(replicates):
            *effects, new = patterns(rng, p, sites + 1, d, f)
            values, label, site = study(rng, np.array(effects), n)
            subjects = prepare_subjects(values, label, site)
            svm = Classifier(subjects, None, Work()).fit(np.arange(len(site))).weights / np.ptp(
                values, axis=0
            )
            accuracies = [ndtr(w @ new / np.linalg.norm(w) / 2) for w in ((2 * label - 1) @ values, svm)]
            pilot = mlhet.site_heterogeneity(subjects, folds=2, repeats=1, jobs=1)
            held = np.nan
            if not np.isnan(pilot.d):
                ceiling = mlhet.plan_study(pilot).ceiling
                held = ceiling.low <= accuracy_of_d(equations.d_ceiling(d, f)) <= ceiling.high
            rows.append((*accuracies, held))
        plain, svm, held = np.nanmean(np.array(rows, dtype=float), axis=0)
        figures = (forecast.accuracy_test, forecast.finite.accuracy_test, plain, svm)
        yield f"{d}, {f}, {p}, {n}, {sites}", *(f"{x:.3f}" for x in figures), f"{held:.0%}"


def weights_table(replicates: int, abide: pd.DataFrame | None) -> Iterator[Sequence[object]]:
    """Two sites with d = 3 and mean-difference weights: the mean of each estimate, and its SD."""
    yield "Features, n a class", "True f", "Raw cosine", "From halves", "From d and n"
    rng = np.random.default_rng(0)
    for (p, n), f in product(((50, 100), (200, 50)), (0.5, 1)):
        rows = []
        for _ in range(replicates):
            halves = patterns(rng, p, 2, 3, f).repeat(2, axis=0) + rng.normal(0, np.sqrt(4 / n), (4, p))
            whole = mlhet.compare_weights(halves[::2] + halves[1::2], d=3, per_class=n)
            rows.append((whole.cosine, mlhet.compare_weights(halves, halves=True).f, whole.f))
        yield f"{p}, {n}", f, *(f"{np.nanmean(x):.2f} ± {np.nanstd(x):.2f}" for x in np.transpose(rows))


TABLES = {
    "f": f_table,
    "population": population_table,
    "auc": auc_table,
    "planner": planner_table,
    "weights": weights_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=TABLES)
    parser.add_argument("--abide", type=pd.read_csv, metavar="FILE")
    parser.add_argument("--replicates", type=int, default=200)
    given = parser.parse_args()
    for name in [given.table] if given.table else TABLES:
        with threadpool_limits(1):
            for i, row in enumerate(TABLES[name](given.replicates, given.abide)):
                print("| " + " | ".join(map(str, row)) + " |", flush=True)
                if i == 0:
                    print("|---" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
