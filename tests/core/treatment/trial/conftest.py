import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def censored():
    """A trial whose times are exponential with rate exp(−x1 − effect × arm). The sick leave arm 1 early."""

    def draw(n=400, seed=0, effect=0.0, informative=0.0, digits=3):
        rng = np.random.default_rng(seed)
        x, arm = rng.normal(size=(n, 2)), rng.integers(2, size=n)
        death = rng.exponential(np.exp(x[:, 0] + effect * arm))
        leaves = rng.exponential(2.5 * np.exp(informative * x[:, 0] * arm))
        time = np.minimum(death, leaves).round(digits)
        return pd.DataFrame(
            {"x1": x[:, 0], "x2": x[:, 1], "arm": arm, "time": time, "died": (death < leaves) * 1}
        )

    return draw


@pytest.fixture
def confounded():
    """The sick are likelier to get the drug, and improve more whichever arm they get."""

    def draw(n=600, seed=0, link=1.5, effect=lambda severity: 0.0):
        rng = np.random.default_rng(seed)
        severity, age = rng.normal(size=n), rng.normal(60, 10, n).round()
        chance = 1 / (1 + np.exp(-link * severity))
        drug = rng.random(n) < chance
        y = rng.normal(np.exp(0.7 * severity) + drug * effect(severity))
        arm = np.where(drug, "drug", "usual")
        return pd.DataFrame({"severity": severity, "age": age, "arm": arm, "y": y, "chance": chance})

    return draw


@pytest.fixture
def wards():
    """Whole wards are randomised, and the arms do not differ."""

    def draw(count=24, size=30, seed=0):
        rng = np.random.default_rng(seed)
        ward = np.repeat(np.arange(count), size)
        age = rng.normal(size=len(ward))
        return pd.DataFrame(
            {
                "ward": [f"W{k}" for k in ward],
                "arm": np.where(ward % 2, "new", "usual"),
                "beds": rng.uniform(10, 60, count)[ward],
                "age": age,
                "y": rng.normal(rng.normal(size=count)[ward] + 0.5 * age),
            }
        )

    return draw
