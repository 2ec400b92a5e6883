from dataclasses import dataclass, replace

import pytest

from mlhet.core.studies import all_studies
from mlhet.core.studies.parameters import Parameters, parameter
from mlhet.core.studies.protocol import Findings, Study


@dataclass(frozen=True)
class Draws(Parameters):
    mean: float = parameter(0.0, "The mean.")


class Toy:
    """A study named "toy" that draws one number. `before(call)` runs first in each replicate."""

    def __init__(self, monkeypatch):
        self._monkeypatch, self.calls, self.before = monkeypatch, 0, lambda call: None
        self.study = Study(
            name="toy",
            description="",
            example="",
            version=1,
            parameters=Draws,
            replicates=10,
            replicate=self._replicate,
            summarise=lambda parameters, summary: Findings("Drawn."),
        )
        self.change()

    def change(self, **changes):
        self._monkeypatch.setitem(all_studies(), "toy", replace(self.study, **changes))

    def fail_on(self, error, *calls):
        def before(call):
            if call in calls:
                raise error

        self.before = before

    def _replicate(self, parameters, generator, work):
        self.calls += 1
        self.before(self.calls)
        return [{"x": generator.normal(parameters.mean)}]


@pytest.fixture
def toy(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Toy(monkeypatch)
