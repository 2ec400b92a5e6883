"""The questions that mlhet answers, each with simulated data to try it on."""

from collections.abc import Mapping
from typing import NamedTuple

from mlhet.files.preferences import sample_folder
from mlhet.tui.state.requests import OpenFiles


class SampleQuestion(NamedTuple):
    question: str
    pane: str
    files: tuple[str, ...]
    values: Mapping[str, tuple[str, ...]] = {}

    def opening(self) -> OpenFiles:
        return OpenFiles([str(sample_folder() / name) for name in self.files], self.pane, self.values)


_MARKERS = ("age", "sex", "bmi", "smoker", "severity", "crp", "albumin", "genotype")
_TRIAL: dict[str, tuple[str, ...]] = {"--arm": ("arm",), "--lower-is-better": ("no",)}
_IMPROVEMENT = _TRIAL | {"--outcome": ("improvement",), "--markers": _MARKERS, "--id": ("patient",)}
_SURVIVAL = _TRIAL | {"--outcome": ("months",), "--event": ("status=dead",)}
_SURVIVAL |= {"--markers": ("age", "sex", "stage", "ldh", "mutation", "pdl1")}
SAMPLES = (
    SampleQuestion("How strong is my classifier?", "Effect", ("scores.csv",)),
    SampleQuestion("Did it hold in a new sample?", "Compare", ("scores.csv", "scores_test.csv")),
    SampleQuestion("Will it hold at another site?", "Sites", ("sites.csv",)),
    SampleQuestion("Who benefits from which treatment?", "Trial", ("trial.csv",), _IMPROVEMENT),
    SampleQuestion("Who lives longer on which drug?", "Trial", ("survival.csv",), _SURVIVAL),
)
