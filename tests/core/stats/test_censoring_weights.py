import numpy as np
import pytest

from mlhet.core.data.study import Study
from mlhet.core.stats.censoring import CensoringWeights, FollowUp, event_curves

HORIZON = 6


def followed(seed, n=80):
    """Whole times, so that events, competing events, losses and the horizon all tie."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, n, p=[0.45, 0.4, 0.15])
    return FollowUp(rng.integers(0, 10, n).astype(float), kind == 1, kind == 2), rng.uniform(1, 20, n)


def test_the_curves_of_a_small_sample_worked_by_hand():
    kind = np.array([1, 0, 2, 1, 0, 1])
    curves = event_curves(FollowUp(np.array([1.0, 1, 2, 3, 4, 5]), kind == 1, kind == 2))
    assert curves.at_risk.tolist() == [6, 4, 3, 2, 1]
    assert curves.event_free == pytest.approx([5 / 6, 5 / 8, 5 / 12, 5 / 12, 0])
    assert curves.incidence == pytest.approx([1 / 6, 1 / 6, 3 / 8, 3 / 8, 19 / 24])
    assert curves.competing_incidence[-1] == pytest.approx(5 / 24)


@pytest.mark.parametrize("seed", range(5))
def test_the_weighted_share_of_events_is_aalen_and_johansens(seed):
    follow_up, sampling = followed(seed)
    weights = CensoringWeights(follow_up, HORIZON, sampling).weights
    assert weights.sum() == pytest.approx(sampling.sum())
    share = np.average(follow_up.had_event_by(HORIZON), weights=weights)
    curves = event_curves(follow_up, sampling)
    assert share == pytest.approx(curves.incidence[curves.times <= HORIZON][-1])


@pytest.mark.parametrize("seed", range(3))
def test_an_influence_is_the_derivative_by_the_log_of_the_rows_weight(seed):
    follow_up, sampling = followed(seed)
    values = follow_up.had_event_by(HORIZON) * np.random.default_rng(seed).normal(3, 1, 80)

    def mean(weights):
        site = np.arange(80) % 2
        study = Study(n_rows=80, site=site, sample_weight=weights, follow_up=follow_up, horizon=HORIZON)
        assert study.every_site_reaches_horizon
        return study.mean(values)

    nudged = [mean(sampling * (1 + 1e-6 * row)).value for row in np.eye(80)]
    assert mean(sampling).influence == pytest.approx(
        (np.array(nudged) - mean(sampling).value) / 1e-6, abs=1e-6
    )


def test_the_error_of_the_risk_is_greenwoods():
    follow_up = FollowUp(followed(0)[0].time, followed(0)[0].event)
    risk = Study(n_rows=80, follow_up=follow_up, horizon=HORIZON).mean(follow_up.had_event_by(HORIZON))
    events = np.array([np.sum(follow_up.event & (follow_up.time == t)) for t in range(HORIZON + 1)])
    at_risk = np.array([np.sum(follow_up.time >= t) for t in range(HORIZON + 1)])
    greenwood = np.prod(1 - events / at_risk) ** 2 * np.sum(events / at_risk / (at_risk - events))
    assert risk.influence @ risk.influence == pytest.approx(greenwood)


def test_a_site_that_ends_before_the_horizon_borrows_the_others_follow_up():
    follow_up, _ = followed(1)
    site = (follow_up.time <= 2) & ~follow_up.ended
    study = Study(n_rows=80, site=site.astype(int), follow_up=follow_up, horizon=HORIZON)
    assert not study.every_site_reaches_horizon
    assert study.weights == pytest.approx(CensoringWeights(follow_up, HORIZON).weights)
