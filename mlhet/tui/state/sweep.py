"""A command's answer along one slider. Each point is a run of the command, so there is no formula here."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from mlhet.core.data.options import Setting, as_number
from mlhet.core.errors import InputError
from mlhet.core.work import Work
from mlhet.tui.state.command_line import CommandLine, as_words
from mlhet.views import report_of
from mlhet.views.changes import figure
from mlhet.views.report import Curves, Series

_MOST_POINTS = 41


class Plotted(NamedTuple):
    y_label: str
    keys: Mapping[str, str]
    """Each curve's name and its key in the command's JSON. `a.b` is `b` within `a`."""
    y_range: tuple[float, float] | None = None
    is_count: bool = False
    pinned: int = 0
    """Which of the curves a pin keeps."""


class Sweep(NamedTuple):
    """The other settings are those of `command`."""

    command: CommandLine
    along: Setting
    plotted: Plotted

    @property
    def key(self) -> object:
        """Moving along the curve does not change it."""
        others = tuple(each for each in self.command.given if each[0] != self.along)
        return self.command.name, others, self.along.flag, tuple(self.plotted.keys)

    @property
    def here(self) -> float:
        return as_number(next(iter(self.command.values.get(self.along.flag, ())), self.along.default))

    def places(self) -> list[float]:
        low, high, step = self.along.option.slider or (0, 1, 1)
        steps = round((high - low) / step)
        every = math.ceil(steps / (_MOST_POINTS - 1))
        return [float(f"{low + at * step:.10g}") for at in (*range(0, steps, every), steps)]

    def compute(self, work: Work) -> list[list[float]]:
        """For each place, each curve's value. It has a gap where the command refuses the value."""
        rows = []
        for x in self.places():
            work.check()
            rows.append([math.nan] * len(self.plotted.keys))
            with suppress(InputError):
                values = self.command.values | {self.along.flag: as_words(x)}
                data = report_of(CommandLine.of(self.command.name, values).run(work).result).data
                rows[-1] = [figure(data, key) for key in self.plotted.keys.values()]
        return rows


class Traced(NamedTuple):
    """A sweep with its curves' values, and with those of the result that it goes through."""

    sweep: Sweep
    rows: Sequence[Sequence[float]]
    data: Mapping[str, Any]
    name: str = ""
    """Of a pinned result, which shows its first curve only."""


def chart_of(traces: Sequence[Traced]) -> Curves | None:
    """None if the command has no answer anywhere along the slider."""
    along, plotted = traces[0].sweep.along, traces[0].sweep.plotted
    curves, dots = list[Series](), list[Series]()
    for trace in traces:
        now = [figure(trace.data, key) for key in plotted.keys.values()]
        for at, name in [(plotted.pinned, trace.name)] if trace.name else enumerate(plotted.keys):
            values = [row[at] for row in trace.rows]
            if any(map(math.isfinite, values)):
                dots.append(Series("", [trace.sweep.here], [now[at]], "points", belongs_to=len(curves)))
                curves.append(Series(name, trace.sweep.places(), values))
    if len(curves) == len(plotted.keys) == 1:
        curves = [replace(curves[0], name="")]
    places = [x for series in (*curves, *dots) for x in series.x if math.isfinite(x)]
    if not curves:
        return None
    y_range = _range_of_counts(curves, dots) if plotted.is_count else plotted.y_range
    x_range = min(places), max(places)
    return Curves(plotted.y_label, along.option.label, "", [*curves, *dots], x_range, y_range)


def _range_of_counts(curves: Sequence[Series], dots: Sequence[Series]) -> tuple[float, float]:
    """A count grows without bound as its aim nears the impossible, which would flatten the rest."""
    counts = sorted(y for series in curves for y in series.y if math.isfinite(y))
    answers = (dot.y[0] for dot in dots if math.isfinite(dot.y[0]))
    return 0, max([min(counts[-1], 4 * counts[len(counts) * 3 // 4]), *answers])
