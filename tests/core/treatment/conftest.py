import numpy as np
import pytest

from mlhet.core.treatment.rules.value import Deal, advice_of_folds, held_out_values, patient_folds
from mlhet.core.work import Work


@pytest.fixture
def simulate():
    """(x, arm, outcome), where arm 1 is better by 2 × effect. By default X1 and X2 decide the rule."""

    def draw(n=400, p=4, effect=lambda x: x[:, 0] - x[:, 1], seed=0, share=0.5):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(n, p))
        arm = np.where(rng.random(n) < share, 1, -1)
        return x, arm, rng.normal(3 + x[:, -1] + arm * effect(x))

    return draw


@pytest.fixture
def held_out_advice():
    """Each patient's arm, by the rule that `learn` makes without that patient's fold."""

    def advise(trial, learn):
        deal = Deal(patient_folds(trial, 0), lambda patients: [learn(patients)])
        [[advice]] = advice_of_folds(trial, [deal], 1, Work())
        return held_out_values(trial, advice).advised

    return advise
