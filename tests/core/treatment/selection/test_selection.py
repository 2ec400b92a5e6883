from typing import get_args

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlhet import InputError, nbi_test, select_markers
from mlhet.core.errors import Cancelled
from mlhet.core.treatment.selection.forward import majority
from mlhet.core.treatment.selection.methods import method_named
from mlhet.core.treatment.selection.options import SelectionMethod
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.work import Work
from mlhet.views import report_of


@pytest.mark.parametrize("method", get_args(get_args(SelectionMethod)[0]))
def test_every_method_keeps_the_markers_that_matter(simulate, method):
    result = select_markers(*simulate(n=800), existing=[0], method=method, kernel="linear", value=False)
    assert "X2" in result.selected
    assert result.rule.markers == ("X1", *result.selected)
    assert "Selected" in repr(result)


@pytest.mark.parametrize("method", ["crossfit", "published"])
@pytest.mark.parametrize("seed", range(3))
def test_the_cheap_choice_is_the_reported_one(simulate, method, seed):
    x, arm, outcome = simulate(n=300, effect=lambda x: 0.4 * x[:, 0] + 0.2 * x[:, 1], seed=seed)
    options = {"permutations": 200, "fdr": 0.2, "seed": seed}
    reported = select_markers(x, arm, outcome, method=method, value=False, **options)
    trial = method_named(method).prepared(make_trial(x, arm, outcome))
    choice = method_named(method).select(trial, (), range(4), reported.settings, Work())
    assert trial.names(choice.selected) == reported.selected


def test_a_majority_of_folds_decides():
    assert majority([(1, 2), (2, 3), (2, 1), (3,), (1, 2)]) == (2, 1)


def test_with_one_arm_best_none_is_selected(simulate):
    x, arm, outcome = simulate(effect=lambda x: 0.6)
    result = select_markers(x, arm, outcome)
    assert result.selected == ()
    assert set(result.rule.recommend(pd.DataFrame(x))) == {1}
    assert result.fit.held_out.doubly_robust.gain.value == 0


def test_the_value_does_not_flatter_a_selection_among_noise(simulate):
    def gain(seed):
        data = simulate(n=120, p=25, effect=lambda x: 0, seed=seed)
        return select_markers(*data, method="sas", kernel="linear").fit.held_out.doubly_robust.gain.value

    assert np.mean([gain(seed) for seed in range(6)]) < 0.1


@pytest.mark.parametrize("kernel", ["auto", "gaussian"])
@pytest.mark.parametrize("binary", [False, True])
def test_units_offsets_and_names_change_nothing(simulate, kernel, binary):
    x, arm, outcome = simulate(n=400, effect=lambda x: x[:, 0] + 0.6 * np.sign(x[:, 1]))
    outcome = (outcome > 3) * 1.0 if binary else outcome
    frame = pd.DataFrame({"a": x[:, 0].round(1), "b": np.where(x[:, 1] > 0, "p", "q"), "c": x[:, 2] > 1})
    changed = frame.assign(a=frame.a * 1e7 + 3e9, b=frame.b.map({"p": "z", "q": "y"}), c=frame.c * 1e-6)
    renamed, options = {1: "alpha", -1: "zeta"}, {"kernel": kernel, "permutations": 199}
    first = select_markers(frame, arm, outcome, good=1 if binary else None, **options)
    second = select_markers(
        changed, pd.Series(arm).map(renamed), 8 * outcome + 1e4, good=10008 if binary else None, **options
    )
    assert set(first.selected) == {"a", "b"}
    assert second.selected == first.selected
    for one, other in zip(first.steps, second.steps, strict=True):
        assert [each.p_value for each in one.markers] == pytest.approx(
            [each.p_value for each in other.markers]
        )
    assert_array_equal(second.rule.recommend(changed), [renamed[a] for a in first.rule.recommend(frame)])
    assert second.value.value == pytest.approx(first.value.value if binary else 8 * first.value.value + 1e4)


def test_the_cores_change_nothing(simulate):
    one, many = (select_markers(*simulate(), jobs=jobs) for jobs in (1, 3))
    assert (one.selected, one.value) == (many.selected, many.value)


def test_too_few_permutations_are_refused_and_the_default_grows(simulate):
    with pytest.raises(InputError, match="permutations=79 or more"):
        select_markers(*simulate(), permutations=78)
    assert select_markers(*simulate(), permutations=79, value=False).selected
    assert method_named("crossfit").default_permutations(200, 0.05) == 7999


class Watcher(Work):
    """Draws the result so far after every step, and cancels after `patience` of them."""

    def __init__(self, patience=np.inf):
        super().__init__()
        self.seen, self.patience = [], patience

    def advance(self, steps=1):
        self.seen.append(self.partial())
        assert list(report_of(self.seen[-1]).blocks())
        if len(self.seen) >= self.patience:
            self.cancel()
        super().advance(steps)


def test_results_can_be_shown_as_they_arrive(simulate):
    work = Watcher()
    final = nbi_test(*simulate(), jobs=1, work=work)
    assert [len(each.markers) for each in work.seen] == [1, 2, 3, 4]
    assert work.seen[0].markers[0].p_adjusted >= final.markers[0].p_adjusted

    work = Watcher()
    final = select_markers(*simulate(), jobs=1, work=work)
    assert [len(each.steps[-1].markers) for each in work.seen[:9]] == [1, 2, 3, 4, 1, 2, 3, 1, 2]
    assert (work.seen[-1].selected, work.seen[-1].rule) == (final.selected, None)


@pytest.mark.parametrize("method", ["crossfit", "published"])
def test_cancelling_stops_the_selection(simulate, method):
    work = Watcher(patience=2)
    with pytest.raises(Cancelled):
        select_markers(*simulate(), method=method, jobs=1, work=work)
    assert len(work.seen) == 2
