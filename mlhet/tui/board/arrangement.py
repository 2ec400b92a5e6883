"""Where panels go: of the ways to set them in columns or in rows, the one that suits them best."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple, Protocol

from textual.geometry import Region

_MOST_PANELS = 6
_MOST_STRIPS = 3
_UNREADABLE = 100
"""The cost of a panel that gets less than its least size, beside which all else is a matter of taste."""


class Extent(NamedTuple):
    """Along one side, in cells."""

    least: int
    ideal: int
    stretches: bool = False
    """Whether it has a use for more than the ideal, as a chart does."""


class Placeable(Protocol):
    aspect: float | None
    """The columns to a row at which a chart looks best."""
    is_framed: bool

    def across(self) -> Extent: ...

    def down(self, width: int) -> Extent: ...


def share(room: int, extents: Sequence[Extent]) -> list[int]:
    """Each gets its least, then equal parts of the rest up to its ideal. What is left goes to charts."""
    sizes = [extent.least for extent in extents]
    if sum(sizes) > room:
        return _in_proportion(room, sizes)
    lacking = sorted(range(len(sizes)), key=lambda at: extents[at].ideal - extents[at].least)
    for served, at in enumerate(lacking):
        sizes[at] += min(extents[at].ideal - sizes[at], (room - sum(sizes)) // (len(sizes) - served))
    weights = [extent.ideal * extent.stretches for extent in extents]
    more = _in_proportion(room - sum(sizes), weights if any(weights) else sizes)
    return [size + extra for size, extra in zip(sizes, more, strict=True)]


def _in_proportion(room: int, weights: Sequence[int]) -> list[int]:
    edges = [round(room * edge / (sum(weights) or 1)) for edge in accumulate(weights, initial=0)]
    return [end - start for start, end in pairwise(edges)]


def arrange(panels: Sequence[Placeable], spare: Sequence[Placeable], width: int, height: int) -> list[Region]:
    """Places for as many of `panels` as can be read at once, and for at least one.

    If all of them fit, some of `spare` follow, as long as that leaves nothing squeezed. Where there is no
    chart to take up the room, the first of them need only be readable.
    """
    regions = [Region(0, 0, width, height)]
    everything = [*panels, *spare][:_MOST_PANELS]
    for count in range(2, len(everything) + 1):
        chosen = everything[:count]
        ways = _ways(chosen, width, height)
        if count > len(panels):
            is_filler = count == len(panels) + 1 and not any(panel.aspect for panel in panels)
            at_ease = panels if is_filler else chosen
            ways = (
                way
                for way in ways
                if all(map(partial(_is_at_ease, height), at_ease, way)) and all(map(_is_ample, panels, way))
            )
        costs = [
            (sum(_cost(*each, width * height) for each in zip(chosen, way, strict=True)), way) for way in ways
        ]
        if not costs or min(costs)[0] >= _UNREADABLE:
            break
        regions = min(costs, key=lambda each: each[0])[1]
    return regions


def _ways(panels: Sequence[Placeable], width: int, height: int) -> Iterator[list[Region]]:
    """In their own order, or with the tables gathered before the charts."""
    in_order = tuple(range(len(panels)))
    for order in dict.fromkeys([in_order, tuple(sorted(in_order, key=lambda at: bool(panels[at].aspect)))]):
        for cuts in (cuts for count in range(_MOST_STRIPS) for cuts in combinations(in_order[1:], count)):
            strips = [
                [panels[at] for at in order[start:end]] for start, end in pairwise((0, *cuts, len(order)))
            ]
            for regions in (list(_as_columns(strips, width, height)), list(_as_rows(strips, width, height))):
                yield [regions[order.index(at)] for at in in_order]


def _together(extents: Sequence[Extent]) -> Extent:
    """Of panels that must all have the same width, or the same height."""
    least, ideal, stretches = zip(*extents, strict=True)
    return Extent(max(least), max(ideal), any(stretches))


def _spans(room: int, extents: Sequence[Extent]) -> list[tuple[int, int]]:
    sizes = share(room, extents)
    return list(zip(accumulate(sizes, initial=0), sizes, strict=False))


def _as_columns(columns: Sequence[Sequence[Placeable]], width: int, height: int) -> Iterator[Region]:
    spans = _spans(width, [_together([panel.across() for panel in column]) for column in columns])
    for column, (x, across) in zip(columns, spans, strict=True):
        for y, down in _spans(height, [panel.down(across) for panel in column]):
            yield Region(x, y, across, down)


def _as_rows(rows: Sequence[Sequence[Placeable]], width: int, height: int) -> Iterator[Region]:
    spans = [_spans(width, [panel.across() for panel in row]) for row in rows]
    heights = [
        _together([panel.down(across) for panel, (_, across) in zip(row, in_row, strict=True)])
        for row, in_row in zip(rows, spans, strict=True)
    ]
    for in_row, (y, down) in zip(spans, _spans(height, heights), strict=True):
        for x, across in in_row:
            yield Region(x, y, across, down)


def _is_at_ease(whole_height: int, panel: Placeable, region: Region) -> bool:
    """A long table can ask for no more than the whole height."""
    wanted = min(panel.down(region.width).ideal, whole_height)
    return region.width >= panel.across().ideal and region.height >= wanted


def _is_ample(panel: Placeable, region: Region) -> bool:
    """A tab's own chart is what the user came for, so it gives up less than it could."""
    return not panel.aspect or region.area >= 1.5 * panel.across().ideal * panel.down(region.width).ideal


def _cost(panel: Placeable, region: Region, whole_area: int) -> float:
    """For what is squeezed, for a table's blank space, and for a chart out of shape."""
    across, down = panel.across(), panel.down(region.width)
    if region.width < across.least or region.height < down.least:
        return _UNREADABLE
    used = min(region.width, across.ideal) * min(region.height, down.ideal)
    squeezed = 1 - used / (across.ideal * down.ideal)
    if panel.aspect:
        return 3 * squeezed + 0.6 * math.log(region.width / region.height / panel.aspect) ** 2
    blank = (region.area - used) / whole_area * (1 if panel.is_framed else 3)  # which would look like a hole
    return 4 * squeezed + 2 * blank + 4 * blank**2  # one empty slab looks worse than several margins
