"""What a study is: its parameters, one replicate from one seed, and what to say of many replicates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from mlhet.core.studies.parameters import Parameters, Value
from mlhet.core.work import Work

if TYPE_CHECKING:
    import numpy as np

Row: TypeAlias = Mapping[str, float | str]
"""Numbers and booleans are measures, and are summarised; NaN is undefined. Text is only exported."""


@dataclass(frozen=True)
class Summary:
    """One measure over the rows of all replicates, leaving out those where it is undefined."""

    mean: float
    sd: float
    min: float
    median: float
    max: float
    se: float
    """The Monte Carlo error of the mean. It allows for the rows of one replicate being dependent."""
    n: int


@dataclass(frozen=True)
class Findings:
    """What a study says of its summaries. The report adds a table of every measure."""

    answer: str
    """The result in a plain sentence."""
    beside: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Figures to show beside the means, by column heading and then by measure: {"Paper": {"mcc": 0.8}}."""
    histogram: str | None = None
    """The measure to draw; the first by default."""
    marks: Sequence[tuple[str, float]] = ()
    """Named positions on the histogram."""
    cautions: Sequence[str] = ()
    notes: Sequence[str] = ()
    methods: str = ""
    """What one replicate does, in sentences for a paper."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """What to call a measure in tables and charts, where its name does not say enough."""


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    """As in `mlhet run NAME`."""
    description: str
    """One sentence, for `--help`."""
    question: str = ""
    """What it answers, in words that need neither paper. The app lists it by this, or by its description."""
    example: str
    """Options for the example in `--help`."""
    version: int
    """Raise it whenever a replicate would give other numbers, so that no run mixes two algorithms."""
    unchanged_since: Mapping[Value, int] = field(default_factory=dict)
    """For a study with a `method`: those that give what an earlier version gave, whose runs can go on."""
    parameters: type[Parameters]
    replicates: int
    """The default number of replicates."""
    replicate: Callable[[Any, "np.random.Generator", Work], Sequence[Row]]
    """(parameters, generator, work) to one row, or to several (folds) that are pooled as if replicates.

    All its randomness comes from the generator. It runs on a worker thread, where `parallel_map` is serial.
    If it is long, it calls `work.check()`; `work` is its own, so it may also hand it to an analysis.
    """
    summarise: Callable[[Any, Mapping[str, Summary]], Findings]
    """(parameters, each measure's summary) to findings; called once there is at least one replicate."""
    prepare: Callable[[Any], object] = lambda parameters: None
    """Imports and compiles what a replicate needs; called once in a process, before the workers start."""

    def version_for(self, values: Mapping[str, Value]) -> int:
        return self.unchanged_since.get(values.get("method"), self.version)
