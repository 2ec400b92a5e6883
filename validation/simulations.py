"""The tables of simulations.md, beside this file: `python -m validation.simulations`."""

import tempfile

from mlhet import run_study
from mlhet.core.studies.result import StudyResult

COSTS = (None, 1e-4, 1e-3, 1e-2, 0.1, 1.0)
PETALS: tuple[dict[str, object], ...] = (
    {"classifier": "mean-difference"},
    {},
    {"cost": 1.0},
    {"overlap": 2},
    {"subtypes": 1},
    {"subtypes": 16},
    {"per_class": 500},
    {"features": 1000},
    {"subtypes": 1, "f": -0.5, "opposed": True},
)


def _run(study: str, parameters: dict[str, object], replicates: int) -> StudyResult:
    with tempfile.TemporaryDirectory() as folder:
        return run_study(study, parameters, replicates=replicates, out=folder)


def main() -> None:
    print("| `--cost` | Lowest | Median | Highest |\n|---|--:|--:|--:|")
    for cost in COSTS:
        found = _run("sim", {"cost": cost}, 500).summary["correlation"]
        name = "default" if cost is None else f"{cost:g}"
        print(f"| {name} | {found.min:.3f} | {found.median:.3f} | {found.max:.3f} |", flush=True)

    print("\n| Options | Observed | MC error | Paper | Planner |\n|---|--:|--:|--:|--:|")
    for parameters in PETALS:
        result = _run("petals", parameters, 200)
        found, options = result.summary["d_test"], " ".join(result.setup.options())
        figures = (found.mean, found.se, *(column["d_test"] for column in result.findings.beside.values()))
        cells = [f"`{options}`" if options else "none", *(f"{figure:.3f}" for figure in figures)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
