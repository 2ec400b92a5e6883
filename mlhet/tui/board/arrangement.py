"""Where panels go: of the ways to set them in columns or in rows, the one that suits them best."""

import math
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple, Protocol

from textual.geometry import Region

_MOST_PANELS = 8
_MOST_STRIPS = 3
_WORTH_OF_AN_OWN_PANEL = 0.5
_LAYOUTS_KEPT = 12
"""Panels are added one by one, each to the best few layouts of those before it."""


class Stretch(IntEnum):
    """Who takes the room that is left when every panel has its ideal size."""

    NEVER = 0
    IF_NEED_BE = 1
    GLADLY = 2


class Extent(NamedTuple):
    """Along one side, in cells."""

    least: int
    ideal: int
    stretch: Stretch = Stretch.IF_NEED_BE
    gives_way: bool = False
    """Whether the others reach their ideal first."""


class Placeable(Protocol):
    aspect: float | None
    """The columns to a row at which a chart looks best."""
    is_framed: bool
    worth: float
    """Of showing it beside another tab's panels, on the scale of the costs below."""

    def across(self) -> Extent: ...

    def down(self, width: int) -> Extent: ...


def share(room: int, extents: Sequence[Extent]) -> list[int]:
    """Each gets its least, then equal parts of the rest up to its ideal. What is left goes to charts."""
    sizes = [extent.least for extent in extents]
    if sum(sizes) > room:
        return _in_proportion(room, sizes)
    for gives_way in (False, True):
        lacking = sorted(
            (each.ideal - each.least, at) for at, each in enumerate(extents) if each.gives_way == gives_way
        )
        for served, (lack, at) in enumerate(lacking):
            sizes[at] += min(lack, (room - sum(sizes)) // (len(lacking) - served))
    keenest = max(extent.stretch for extent in extents)
    more = _in_proportion(room - sum(sizes), [each.ideal * (each.stretch == keenest) for each in extents])
    return [size + extra for size, extra in zip(sizes, more, strict=True)]


def _in_proportion(room: int, weights: Sequence[int]) -> list[int]:
    edges = [round(room * edge / (sum(weights) or 1)) for edge in accumulate(weights, initial=0)]
    return [end - start for start, end in pairwise(edges)]


def _spans(start: int, room: int, extents: Sequence[Extent]) -> Iterable[tuple[int, int]]:
    sizes = share(room, extents)
    return zip(accumulate(sizes, initial=start), sizes, strict=False)


def _together(extents: Iterable[Extent]) -> Extent:
    """Of panels that must all have the same width, or the same height."""
    least, ideal, stretch, gives_way = zip(*extents, strict=True)
    return Extent(max(least), max(ideal), max(stretch), all(gives_way))


class _Layout(NamedTuple):
    strips: tuple[tuple[int, ...], ...]
    """The panels of each column, or of each row."""
    in_columns: bool

    def with_panel(self, panel: int) -> Iterator["_Layout"]:
        """At the end of each strip in turn, and in a strip of its own."""
        for at, strip in enumerate(self.strips):
            yield self._replace(strips=(*self.strips[:at], (*strip, panel), *self.strips[at + 1 :]))
        if len(self.strips) < _MOST_STRIPS:
            yield self._replace(strips=(*self.strips, (panel,)))

    @property
    def in_reading_order(self) -> list[int]:
        return [panel for strip in self.strips for panel in strip]


class _LayoutSearch:
    """Panels go by their positions: first the tab's own, then the spare ones."""

    def __init__(self, own: Sequence[Placeable], spare: Sequence[Placeable], room: Region) -> None:
        self.panels, self.own, self.room = [*own, *spare], len(own), room
        self.across = [
            panel.across()._replace(gives_way=at >= self.own) for at, panel in enumerate(self.panels)
        ]
        self.down, self.cost = cache(self._down), cache(self._cost)

    def _down(self, at: int, width: int) -> Extent:
        """A long table can ask for no more than the whole height."""
        least, ideal, stretch, _ = self.panels[at].down(width)
        return Extent(least, max(min(ideal, self.room.height), least), stretch, at >= self.own)

    def best(self, first: int) -> dict[int, Region]:
        layouts = [_Layout(((first,),), in_columns) for in_columns in (True, False)]
        shorter_pages = []
        for at in range(first + 1, len(self.panels)):
            shorter_pages.append(layouts[0])
            grown = [
                each
                for layout in layouts
                if len(layout.in_reading_order) < _MOST_PANELS
                for each in layout.with_panel(at)
                if self.cost(each) < math.inf
            ]
            if at < self.own and not grown:  # there will be another page, so this one need not be crammed
                return dict(self.places(min(reversed(shorter_pages), key=self._cost_of_page)))
            layouts = sorted(grown if at < self.own else layouts + grown, key=self.cost)[:_LAYOUTS_KEPT]
        return dict(self.places(layouts[0]))

    def _cost_of_page(self, layout: _Layout) -> float:
        return self.cost(layout) - _WORTH_OF_AN_OWN_PANEL * len(layout.in_reading_order)

    def places(self, layout: _Layout) -> Iterator[tuple[int, Region]]:
        left, top, width, height = self.room
        if layout.in_columns:
            widths = [_together(self.across[at] for at in column) for column in layout.strips]
            for column, (x, across) in zip(layout.strips, _spans(left, width, widths), strict=True):
                heights = [self.down(at, across) for at in column]
                for at, (y, down) in zip(column, _spans(top, height, heights), strict=True):
                    yield at, Region(x, y, across, down)
        else:
            rows = [
                dict(zip(row, _spans(left, width, [self.across[at] for at in row]), strict=True))
                for row in layout.strips
            ]
            heights = [_together(self.down(at, across) for at, (_, across) in row.items()) for row in rows]
            for row, (y, down) in zip(rows, _spans(top, height, heights), strict=True):
                for at, (x, across) in row.items():
                    yield at, Region(x, y, across, down)

    def _cost(self, layout: _Layout) -> float:
        """A sentence is about the panel next to it, so the two are parted least readily."""
        own = [at for at in layout.in_reading_order if at < self.own]
        parted = [(at, at + 1) for at, following in pairwise(own) if following != at + 1 and at + 1 in own]
        disorder = sum(0.03 if all(self.panels[at].is_framed for at in pair) else 0.4 for pair in parted)
        if layout.in_columns:  # at the head of a column, it would seem to be about the panel under it
            disorder += sum(0.4 for column in layout.strips[1:] if not self.panels[column[0]].is_framed)
        places = dict(self.places(layout))
        if len(places) > len(own) and any(self._hides_rows(at, places[at]) for at in own):
            return math.inf  # another tab's panel is never worth that
        return disorder + sum(self._panel_cost(at, region) for at, region in places.items())

    def _hides_rows(self, at: int, region: Region) -> bool:
        return not self.panels[at].aspect and region.height < self.down(at, region.width).ideal

    def _panel_cost(self, at: int, region: Region) -> float:
        """For what is squeezed, for a table's blank space, and for a chart out of shape."""
        panel, across, down = self.panels[at], self.across[at], self.down(at, region.width)
        if region.width < across.least or region.height < down.least:
            return math.inf
        width, height = min(region.width, across.ideal), min(region.height, down.ideal)
        is_own = at < self.own
        cost = (4 if is_own else 1.5) * (1 - width / across.ideal)
        cost += (4 if is_own else 1.5 if panel.aspect else 0.5) * (1 - height / down.ideal)
        if self._hides_rows(at, region):  # however few
            cost += 0.6 if is_own else 0.1
        if panel.aspect:
            cost += 0.8 * math.log(region.width / region.height / panel.aspect) ** 2
            # A tab's own chart is what the user came for, so it wants twice the area that would do.
            cost += 1.5 * is_own * max(1 - region.area / (2 * across.ideal * down.ideal), 0)
        else:
            beside = 0 if across.stretch == Stretch.GLADLY else (region.width - width) * height
            blank = ((region.height - height) * region.width + beside / 2) / self.room.area
            blank *= 1 if panel.is_framed else 2  # which would look like a hole
            cost += 4 * blank + 8 * blank**2  # one empty slab looks worse than several margins
        return cost if is_own else cost - panel.worth


def arrange(
    own: Sequence[Placeable], spare: Sequence[Placeable], width: int, height: int
) -> list[dict[int, Region]]:
    """Pages of places, by each panel's position in `own` and then `spare`.

    A page has as many of `own` as can be read at once. The last also has those of `spare` that improve it.
    """
    pages: list[dict[int, Region]] = []
    while (first := sum(map(len, pages))) < len(own):
        page = {}
        if not own[first].is_framed and first + 1 < len(own):  # an opening sentence runs across the top
            rows = own[first].down(width).ideal
            if height - rows >= own[first + 1].down(width).least:
                page[first] = Region(0, 0, width, rows)
        top = sum(region.height for region in page.values())
        pages.append(
            page | _LayoutSearch(own, spare, Region(0, top, width, height - top)).best(first + len(page))
        )
    return pages
