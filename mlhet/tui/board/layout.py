"""Where a tab's panels go: lists on the left, and on the right its pictures or the detail of a row.

A list that is too wide for that has them below it. What does not fit goes on a further page, and room
that is left stays empty.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple, Protocol

from textual.geometry import Region

DETAIL = -1
"""Stands among the panels' positions for the place where the row under the cursor is shown."""
_LARGE = 100
_NARROWEST_SIDE, _NARROWEST_LARGE_SIDE = 31, 48
_LOWEST_DETAIL = 10
_ROWS_WORTH_SHOWING = 9
"""A long list shares its page with others only if it gets so many."""


class Extent(NamedTuple):
    """Along one side, in cells."""

    least: int
    ideal: int


class Placeable(Protocol):
    is_picture: bool
    is_framed: bool

    @property
    def has_detail(self) -> bool: ...

    def across(self) -> Extent: ...

    def down(self, width: int) -> Extent: ...


def share(room: int, extents: Sequence[Extent]) -> list[int]:
    """Each gets its least, and then equal parts of the rest, up to its ideal."""
    sizes = [extent.least for extent in extents]
    lacking = sorted((each.ideal - each.least, at) for at, each in enumerate(extents))
    for served, (lack, at) in enumerate(lacking):
        sizes[at] += max(min(lack, (room - sum(sizes)) // (len(lacking) - served)), 0)
    return sizes


def stack(panels: Sequence[Placeable], which: Sequence[int], room: Region) -> dict[int, Region]:
    """One under another: the first, and as many more as can be read."""
    heights: list[Extent] = []
    for at in which:
        least, ideal = panels[at].down(room.width)
        least = min(max(least, min(ideal, _ROWS_WORTH_SHOWING)), room.height)
        if heights and sum(each.least for each in heights) + least > room.height:
            break
        heights.append(Extent(least, max(ideal, least)))
    places, top = {}, room.y
    for at, height in zip(which, share(room.height, heights), strict=False):
        places[at], top = Region(room.x, top, room.width, height), top + height
    return places


def _side_by_side(panels: Sequence[Placeable], pictures: Sequence[int], room: Region) -> dict[int, Region]:
    half = room.width // 2
    if len(pictures) < 2 or any(panels[at].across().least > half for at in pictures):
        return stack(panels, pictures, room)
    left, right = room.split_vertical(half)
    return dict(sorted((stack(panels, pictures[::2], left) | stack(panels, pictures[1::2], right)).items()))


def _page(panels: Sequence[Placeable], waiting: Sequence[int], room: Region) -> dict[int, Region]:
    pictures = [at for at in waiting if panels[at].is_picture]
    lists = [at for at in waiting if at not in pictures]
    if not any(panels[at].is_framed for at in lists) and pictures:
        return _over_pictures(panels, lists, pictures, room)
    widest = room.width - (_NARROWEST_LARGE_SIDE if room.width >= _LARGE else _NARROWEST_SIDE)
    if narrow := list(takewhile(lambda at: panels[at].across().least <= widest, lists)):
        ideal = max((panels[at].across().ideal for at in narrow if panels[at].is_framed), default=0)
        left, right = room.split_vertical(min(ideal, widest))
        page = stack(panels, narrow, left) if ideal else {}
        if page and pictures:
            return page | stack(panels, pictures, right)
        if any(panels[at].has_detail for at in page):
            return page | {DETAIL: right}
    return _over_pictures(panels, lists, pictures, room)


def _over_pictures(
    panels: Sequence[Placeable], lists: Sequence[int], pictures: Sequence[int], room: Region
) -> dict[int, Region]:
    """The lists have the whole width. A long one leaves half of the height to what goes below it."""
    has_detail = bool(lists) and panels[lists[0]].has_detail
    needed = panels[pictures[0]].down(room.width).least if pictures else _LOWEST_DETAIL * has_detail
    page = stack(panels, lists, room)
    if needed and room.height // 2 >= needed:
        halved = stack(panels, lists, room.split_horizontal(room.height - room.height // 2)[0])
        page = halved if len(halved) == len(page) else page
    below = room.split_horizontal(sum(region.height for region in page.values()))[1]
    if not needed or (page and below.height < needed):
        return page
    return page | (_side_by_side(panels, pictures, below) if pictures else {DETAIL: below})


def arrange(panels: Sequence[Placeable], width: int, height: int) -> list[dict[int, Region]]:
    """Pages of places, by the panels' positions, in the order that the cursor takes."""
    pages: list[dict[int, Region]] = []
    waiting = list(range(len(panels)))
    while waiting:
        pages.append(_page(panels, waiting, Region(0, 0, width, height)))
        waiting = [at for at in waiting if at not in pages[-1]]
    return pages
