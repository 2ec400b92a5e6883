import numpy as np
import pytest

from mlhet.core.data.design import Variable
from mlhet.core.treatment.terms.bins import Bins


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("n", [0, 50, 40_000])
def test_a_numbers_state_is_the_count_of_cuts_below_it(n, gaps):
    rng, cuts = np.random.default_rng(0), np.arange(-20, 21) / 10
    values = np.where(rng.random(n) < gaps, np.nan, rng.normal(size=n).round(1))
    states = Bins(Variable("age"), cuts, np.empty(0, int)).states(values)
    assert np.array_equal(states, np.where(np.isnan(values), 42, np.searchsorted(cuts, values)))
