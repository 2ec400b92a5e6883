import numpy as np
import pytest


@pytest.fixture(params=range(6))
def drawn(request):
    """Labels, two scores (tied in every other sample) and subjects (in both classes in every third)."""
    random = np.random.default_rng(request.param)
    ids = np.repeat(np.arange(30), random.integers(1, 5, 30))
    labels = random.integers(0, 2, len(ids)) if request.param % 3 == 0 else (ids % 3 == 0).astype(int)
    first, second = random.normal(size=30)[ids] + random.normal(size=(2, len(ids))) + 1.5 * labels
    order = random.permutation(len(ids))
    digits = 0 if request.param % 2 else 8
    return labels[order], first.round(digits)[order], second.round(digits)[order], ids[order]


@pytest.fixture
def obuchowski():
    """AUCs and their covariance from every pair of scores, as in Obuchowski (1997), equations 2-5."""

    def compute(labels, columns, ids):
        cases, controls = labels == 1, labels == 0
        subjects = np.unique(ids)
        areas, of_cases, of_controls = [], [], []
        for scores in columns:
            wins = (np.sign(scores[cases][:, None] - scores[controls]) + 1) / 2
            areas.append(wins.mean())
            of_cases.append([(wins.mean(1) - wins.mean())[ids[cases] == i].sum() for i in subjects])
            of_controls.append([(wins.mean(0) - wins.mean())[ids[controls] == i].sum() for i in subjects])
        v10, v01, m, n = np.array(of_cases), np.array(of_controls), cases.sum(), controls.sum()
        i10, i01, i = len(set(ids[cases])), len(set(ids[controls])), len(subjects)
        s10, s01 = i10 / ((i10 - 1) * m) * v10 @ v10.T, i01 / ((i01 - 1) * n) * v01 @ v01.T
        s11 = i / (i - 1) * v10 @ v01.T
        return np.array(areas), s10 / m + s01 / n + (s11 + s11.T) / (m * n)

    return compute
