import math
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from mlhet import InputError
from mlhet.core.studies import all_studies, find_study
from mlhet.core.studies.parameters import Parameters, parameter
from mlhet.core.studies.replicate import Replicate
from mlhet.core.studies.result import Setup, summarise

UNKNOWN = Setup("unknown", 1, {}, 0)


@dataclass(frozen=True)
class Example(Parameters):
    per_arm: int = parameter(10, "Patients.", low=2, high=100)
    rho: float = parameter(0.0, "Correlation.", low=-1, high=1)
    kernel: str = parameter("linear", "Kernel.", choices=("linear", "gaussian"))
    existing: bool = parameter(False, "Existing markers.")
    cost: float | None = parameter(None, "C.", low=0)


def test_listing_the_studies_imports_nothing_heavy():
    code = (
        "import sys;"
        "import mlhet.commands.run as run; [each.settings for each in run.run.members.values()];"
        "print(*{'numba', 'scipy', 'sklearn', 'pandas'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
    assert {"sim", "petals"} <= all_studies().keys()


def test_an_unknown_study_lists_the_known():
    with pytest.raises(InputError, match=r"petals.*sim"):
        find_study("simulation")


def test_values_from_forms_and_numpy_become_plain_ones():
    given = Example.from_values({"per_arm": "20", "rho": np.int64(1), "existing": np.True_, "cost": ""})
    assert repr(given) == repr(Example(20, 1.0, "linear", True, None))
    assert given.changed() == {"per_arm": 20, "rho": 1.0, "existing": True}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("per_arm", 1, "per_arm= must be a whole number from 2 to 100, not 1"),
        ("per_arm", 2.5, "whole number"),
        ("per_arm", 10**400, "whole number"),
        ("per_arm", None, "whole number"),
        ("rho", math.nan, "a number from -1 to 1"),
        ("rho", True, "a number"),
        ("rho", "0,5", "a number"),
        ("cost", math.inf, "a number of at least 0"),
        ("kernel", "rbf", "one of linear, gaussian"),
        ("existing", "no", "true or false"),
    ],
    ids=range(10),
)
def test_a_bad_value_names_its_option(name, value, message):
    with pytest.raises(InputError, match=message) as refusal:
        Example(**{name: value})
    assert refusal.value.option == "--" + name.replace("_", "-")


def test_folds_are_pooled_but_the_error_comes_from_whole_replicates():
    rng = np.random.default_rng(0)
    folds = rng.normal(size=(30, 1)) + 0.1 * rng.normal(size=(30, 5))
    replicates = [Replicate(index, tuple({"x": x} for x in row)) for index, row in enumerate(folds.tolist())]
    result = summarise(UNKNOWN, replicates, 30)
    found = result.summary["x"]
    assert (found.n, found.mean, found.sd) == pytest.approx((150, folds.mean(), folds.std(ddof=1)))
    assert found.se == pytest.approx(folds.mean(axis=1).std(ddof=1) / math.sqrt(30))
    assert summarise(UNKNOWN, replicates[::-1], 30).summary == result.summary
    assert result.records()[6] == {"replicate": 1, "fold": 2, "x": folds[1, 1]}
