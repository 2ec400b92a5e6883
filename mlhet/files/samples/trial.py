"""A trial of a biologic against standard care in 600 patients; crp and age decide which is better."""

import numpy as np


def baseline(n: int, random: np.random.RandomState) -> dict[str, np.ndarray]:
    """Markers measured before randomisation. Severity and albumin go with CRP."""
    inflammation = random.normal(size=n)
    return {
        "age": np.clip(random.normal(54, 12, n), 19, 85).round().astype(int),
        "sex": random.choice(["female", "male"], n, p=[0.68, 0.32]),
        "bmi": random.lognormal(3.28, 0.16, n).round(1),
        "smoker": random.choice(["never", "former", "current"], n, p=[0.5, 0.3, 0.2]),
        "duration": random.gamma(2, 3, n).round(1),
        "severity": np.clip(48 + 4 * inflammation + random.normal(0, 9, n), 20, 80).round().astype(int),
        "crp": np.exp(2.5 + 0.45 * inflammation).round(1),
        "albumin": (41 - 1.2 * inflammation + random.normal(0, 3, n)).round(1),
        "genotype": random.choice(["CC", "CT", "TT"], n, p=[0.49, 0.42, 0.09]),
    }


def as_csv(columns: dict[str, np.ndarray]) -> str:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in [list(columns), *rows])


def text() -> str:
    n, random = 600, np.random.RandomState(2021)
    markers = baseline(n, random)
    biologic = random.permutation(n) < n // 2
    advantage = 1.5 + 0.8 * (markers["crp"] - 13.5) - 0.4 * (markers["age"] - 54)
    prognosis = 12 + 0.35 * (markers["severity"] - 48) - 0.4 * (markers["duration"] - 6)
    improvement = (prognosis + (biologic - 0.5) * advantage + random.normal(0, 7, n)).round(1) + 0.0
    return as_csv(
        {
            "patient": np.array([f"P{i + 1:03}" for i in range(n)]),
            **markers,
            "arm": np.where(biologic, "biologic", "standard"),
            "improvement": improvement,
            "response": np.where(improvement >= 12, "yes", "no"),
        }
    )
