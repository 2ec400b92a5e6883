"""Sizes and accuracies of 24 simulated studies, none of them real. For het curve."""

import numpy as np

from mlhet.core.heterogeneity.model import equations
from mlhet.core.stats.scales import accuracy_of_d

_D, _F, _N0 = 2.4, 0.2, 50


def text() -> str:
    random = np.random.RandomState(3)
    lines = ["study,n,accuracy,test_accuracy"]
    for n in np.sort(2 * np.round(np.exp(random.uniform(2.4, 6, 24)))).astype(int).tolist():
        subtypes = max(1, n / _N0)
        train, test = (
            random.binomial(n, accuracy_of_d(effect(_D, _F, subtypes))) / n
            for effect in (equations.d_own, equations.d_new)
        )
        replication = f"{test:.3f}" if random.rand() < 0.3 else ""
        lines.append(f"simulated {len(lines):02},{n},{train:.3f},{replication}")
    return "\n".join(lines) + "\n"
