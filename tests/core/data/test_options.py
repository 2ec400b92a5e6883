import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pytest

from mlhet import InputError
from mlhet.core.data.options import Option, Options, Seed, checked, settings_in

Folds = Annotated[int, Option("Folds", "", low=2, high=100)]
Share = Annotated[float | None, Option("Share", "", above=0, high=1)]
Kind = Annotated[Literal["a", "b-c"], Option("Kind", "")]
Exact = Annotated[bool, Option("Exact", "")]


@checked
def analysis(
    data, folds: Folds = 5, *, share: Share = None, kind: Kind = "a", exact: Exact = True, seed: Seed = 0
):
    return locals()


@dataclass(frozen=True)
class Group(Options):
    folds: Folds = 5
    share: Share = None


@pytest.mark.parametrize(
    ("name", "given", "used"),
    [
        ("folds", "7", 7),
        ("folds", np.int64(7), 7),
        ("folds", 7.0, 7),
        ("share", "1", 1.0),
        ("share", None, None),
        ("kind", " B-C", "b-c"),
        ("exact", np.False_, False),
        ("seed", str(2**64 - 1), 2**64 - 1),
    ],
)
def test_a_value_takes_its_options_type(name, given, used):
    assert repr(analysis("data", **{name: given})[name]) == repr(used)


@pytest.mark.parametrize(
    ("name", "given", "words"),
    [
        *[
            ("folds", bad, "a whole number from 2 to 100")
            for bad in (2.5, 1, 101, True, None, "+", [3], math.inf)
        ],
        ("share", 0, "a number above 0 and at most 1, not 0"),
        ("share", math.nan, "a number above 0"),
        ("share", 80, "For 80%, give 0.8"),
        ("kind", 1, "one of a, b-c"),
        ("exact", "no", "true or false"),
    ],
)
def test_a_bad_value_is_refused_with_what_is_allowed(name, given, words):
    with pytest.raises(InputError, match=f"^{name}= must be .*") as refusal:
        analysis("data", **{name: given})
    assert words in str(refusal.value) and refusal.value.option == f"--{name}"


def test_an_argument_given_by_its_place_is_checked_too():
    with pytest.raises(InputError, match="folds="):
        analysis("data", 1)


def test_a_group_takes_its_own_values_and_checks_them():
    assert Group.among({"folds": "3", "other": 1}).changed() == {"folds": 3}
    with pytest.raises(InputError, match="share="):
        Group(share=2)
    Group().refuse("is ignored")
    with pytest.raises(InputError, match="folds= is ignored"):
        Group(folds=3).refuse("is ignored")


def test_a_switch_that_is_on_by_default_has_a_flag_for_off():
    switches = {setting.name: setting.switches for setting in settings_in(analysis) if setting.switches}
    assert switches == {"exact": ("--exact", "--no-exact")}
