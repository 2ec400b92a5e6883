"""Replicates, summarised."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from mlhet.core.errors import InputError, flag_of, listing
from mlhet.core.result import Result
from mlhet.core.studies import all_studies
from mlhet.core.studies.parameters import Parameters, Value
from mlhet.core.studies.protocol import Findings, Summary
from mlhet.core.studies.replicate import Replicate

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Setup:
    """All that decides the numbers of a run's replicates."""

    study: str
    version: int
    parameters: Mapping[str, Value]
    seed: int

    def current_parameters(self) -> Parameters | None:
        """The parameters for this release's study, or None if it cannot make the same replicates."""
        study = all_studies().get(self.study)
        if study is None or study.version_for(self.parameters) != self.version:
            return None
        try:
            return study.parameters.from_values(self.parameters)
        except InputError:
            return None

    def changed(self) -> Mapping[str, Value]:
        """The parameters that are not at their defaults; all of them, if the defaults are not known."""
        parameters = self.current_parameters()
        return self.parameters if parameters is None else parameters.changed()

    def options(self) -> list[str]:
        """The words after `mlhet run STUDY` that ask for this setup."""
        words = []
        for name, value in {**self.changed(), **({"seed": self.seed} if self.seed else {})}.items():
            flag = flag_of(name)
            if isinstance(value, bool):
                words.append(flag if value else flag_of(f"no_{name}"))
            elif value is not None:
                words += [flag, str(value)]
        return words


@dataclass(frozen=True, repr=False, eq=False)
class StudyResult(Result):
    setup: Setup
    requested: int
    finished: tuple[Replicate, ...]
    """In the order of their indices, as are `failed`."""
    failed: tuple[Replicate, ...]
    summary: Mapping[str, Summary]
    findings: Findings
    folders: tuple[str, ...]

    @property
    def replicates(self) -> int:
        return len(self.finished)

    def values(self, measure: str) -> "np.ndarray":
        """A measure in every row of the finished replicates; NaN where it is undefined."""
        return _values(self.finished, measure)

    def records(self) -> list[dict[str, Value]]:
        """The replicates, failed ones included, as rows for `pandas.DataFrame`."""
        folds = any(len(replicate.rows) > 1 for replicate in self.finished)
        names = _names(self.finished)
        return [
            {
                "replicate": replicate.index,
                **({"fold": fold if replicate.rows else None} if folds else {}),
                **{name: row.get(name) for name in names},
                **({"error": replicate.error} if self.failed else {}),
            }
            for replicate in sorted(self.finished + self.failed, key=lambda each: each.index)
            for fold, row in enumerate(replicate.rows or [{}], start=1)
        ]


def summarise(
    setup: Setup, replicates: Iterable[Replicate], requested: int, folders: Sequence[str] = ()
) -> StudyResult:
    """The order in which replicates finished makes no difference, not even to rounding."""
    ordered = sorted(replicates, key=lambda replicate: replicate.index)
    finished = tuple(replicate for replicate in ordered if replicate.error is None)
    failed = tuple(replicate for replicate in ordered if replicate.error is not None)
    summary = _summaries(finished)
    findings = _findings(setup, summary) if finished else Findings("No replicate has finished.")

    cautions, notes = list(findings.cautions), list(findings.notes)
    if failed:
        cautions.append(
            f"{len(failed):,} of the replicates failed and are left out, which may bias the summary: seed "
            f"{setup.seed}, replicate {listing((each.index for each in failed), 8)}. The same command tries "
            f"them again. The first error was {failed[0].error}"
        )
    rows = sum(len(replicate.rows) for replicate in finished)
    if partly := [
        f"{name} ({rows - each.n:,} of {rows:,})" for name, each in summary.items() if each.n < rows
    ]:
        notes.append(f"Undefined values are left out of: {listing(partly)}.")
    if len(finished) == 1:
        cautions.append("One replicate cannot give a Monte Carlo error.")
    result = StudyResult(setup, requested, finished, failed, summary, findings, tuple(folders))
    return result.with_cautions(*cautions).with_notes(*notes)


def _findings(setup: Setup, summary: Mapping[str, Summary]) -> Findings:
    if (parameters := setup.current_parameters()) is not None:
        return all_studies()[setup.study].summarise(parameters, summary)
    other_version = "Another version of this study made this run: it can be read, but not continued."
    try:
        study = all_studies()[setup.study]
        findings = study.summarise(study.parameters.from_values(setup.parameters), summary)
    except (KeyError, InputError):  # the study, a measure or a parameter is gone
        return Findings(other_version)
    # What it says of the figures still holds, but what it says of the method may not.
    return replace(findings, cautions=[other_version], notes=(), methods="")


def _names(replicates: Sequence[Replicate]) -> list[str]:
    return list({name: None for replicate in replicates for row in replicate.rows for name in row})


def _column(replicates: Sequence[Replicate], name: str) -> list[Any]:
    return [row.get(name) for replicate in replicates for row in replicate.rows]


def _values(replicates: Sequence[Replicate], name: str) -> "np.ndarray":
    import numpy as np

    return np.array(_column(replicates, name), dtype=float)


def _summaries(replicates: Sequence[Replicate]) -> dict[str, Summary]:
    import numpy as np

    owners = np.repeat(np.arange(len(replicates)), np.array([len(each.rows) for each in replicates], int))
    measures = [name for name in _names(replicates) if str not in map(type, _column(replicates, name))]
    return {name: _summary(_values(replicates, name), owners) for name in measures}


def _summary(values: "np.ndarray", owners: "np.ndarray") -> Summary:
    """`owners` gives each value's replicate. The error is the cluster-robust one, by replicate."""
    import numpy as np

    defined = ~np.isnan(values)
    values, owners = values[defined], owners[defined]
    n, clusters = len(values), np.count_nonzero(np.bincount(owners))
    if n == 0:
        return Summary(math.nan, math.nan, math.nan, math.nan, math.nan, math.nan, 0)
    mean = float(values.mean())
    totals = np.bincount(owners, values - mean)
    return Summary(
        mean=mean,
        sd=float(values.std(ddof=1)) if n > 1 else math.nan,
        min=float(values.min()),
        median=float(np.median(values)),
        max=float(values.max()),
        se=math.sqrt(np.sum(totals**2) * clusters / (clusters - 1)) / n if clusters > 1 else math.nan,
        n=n,
    )
