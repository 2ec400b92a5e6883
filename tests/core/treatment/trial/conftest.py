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
