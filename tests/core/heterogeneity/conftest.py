import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def consortium():
    """Makes a table of sites whose patterns have length d and cosine f. `sizes` is (controls, cases)."""

    def make(sizes=((40, 40),) * 3, p=12, d=2.0, f=0.5, seed=0):
        rng = np.random.default_rng(seed)
        core, *petals = np.linalg.qr(rng.normal(size=(p, len(sizes) + 1)))[0].T
        patterns = d * (np.sqrt(f) * core + np.sqrt(1 - f) * np.array(petals))
        site, label = np.divmod(np.repeat(np.arange(2 * len(sizes)), np.ravel(sizes)), 2)
        values = rng.normal(size=(len(site), p)) + label[:, None] * patterns[site]
        values += 0.5 * rng.normal(size=(len(sizes), p))[site]
        frame = pd.DataFrame(values, columns=[f"x{j}" for j in range(p)])
        return frame.assign(site=[f"s{k}" for k in site], label=label)

    return make
