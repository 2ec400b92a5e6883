"""The board's parts that need no running app."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual.geometry import Region

from mlhet import Estimate
from mlhet.tui.board.banner import _opening
from mlhet.tui.board.layout import DETAIL, arrange
from mlhet.tui.board.level import panels_of
from mlhet.tui.board.rows import RowView
from mlhet.tui.state.wording import reason_for_asking, without_commands
from mlhet.views.formats.terminal import Page
from mlhet.views.report import Curves, Forest, HeatMap, Histogram, Paragraph, ReportTable, Section, Series

SITES = ReportTable(
    "Sites",
    ["Site", "AUC", "Share"],
    [["S10", Estimate(0.7, 0.6, 0.8), "9%"], ["S2", None, "10%"], ["s1", Estimate(0.55, 0.4, 0.7), "81%"]],
)
LONG = "Advantage in the mean event-free time up to 1900; above 0 favours hormone therapy"
BLOCKS = [
    SITES,
    ReportTable("Long", ["名前", "Words", "n"], [[f"名{at}", "some words " * 9, 10**at] for at in range(12)]),
    Curves("ROC", "x", "y", [Series("a", [0, 1], [0, 1])], square=True),
    Histogram("Scores", "x", [0, 1, 2], [("g", [1, 2])]),
    Forest("Forest", "AUC", [(f"site {at}", Estimate(at, at - 1, at + 1)) for at in range(9)]),
    Paragraph("A sentence. " * 12),
]

some_blocks = st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=5)


def panels(*blocks):
    return panels_of(Section("Tab", lambda: blocks), Page(0))


def first_page(own, width, height):
    return [region for _, region in sorted(arrange(own, width, height)[0].items())]


@settings(max_examples=40)
@given(some_blocks, st.integers(40, 220), st.integers(8, 55))
def test_each_panel_has_one_place_and_draws_exactly_that(blocks, width, height):
    own = panels(*blocks)
    pages = arrange(own, width, height)
    assert sorted(at for page in pages for at in page) == list(range(len(own)))
    for page in pages:
        regions = list(page.values())
        assert all(Region(0, 0, width, height).contains_region(region) for region in regions)
        assert not any(one.intersection(other).area for one, other in combinations(regions, 2))
        for at, region in page.items():
            lines = own[at].framed(region.width, region.height, True)
            assert len(lines) == region.height and max(line.cell_length for line in lines) <= region.width


@pytest.mark.parametrize("size", [(80, 18), (120, 38)])
def test_a_list_whose_rows_open_has_their_detail_at_its_right(size):
    (page,) = arrange(panels(replace(BLOCKS[4], opens=lambda row: None)), *size)
    assert page[0].right == page[DETAIL].x and page[DETAIL].right == size[0]


def test_room_that_is_left_stays_empty():
    (table,) = first_page(panels(SITES), 160, 40)
    assert table.height == 6


@pytest.mark.parametrize("ascii_only", [False, True])
def test_a_low_chart_of_four_arms_keeps_most_rows_for_its_curves_and_loses_no_word(ascii_only):
    arms = {f"arm {at}": Series(f"arm {at}", [0, 9], [1, 0.9 - at / 10], "steps") for at in range(4)}
    at_risk = [(name, {0: 500, 9: 77}) for name in arms]
    chart = Curves("Survival", "days", "Share", list(arms.values()), y_range=(0, 1), under_axis=at_risk)
    (panel,) = panels_of(Section("Tab", lambda: [chart]), Page(0, ascii_only))
    lines = [line.text for line in panel.framed(80, 14, False)]
    assert all(f"arm {at}  500" in lines[9 + at] and "ABCD"[at] in lines[9 + at] for at in range(4))
    assert "Share" in lines[-1] and "days" in lines[-1] and "0.6" in lines[7]


def test_a_forest_in_half_of_a_small_screen_cuts_no_number_and_shows_some_rows():
    (panel,) = panels(replace(BLOCKS[4], rows=[("site", Estimate(0.857, 0.815, 0.89))] * 9, footnote=LONG))
    rows = [line.text.strip("│ ") for line in panel.framed(40, 7, False) if "site" in line.text]
    assert len(rows) == 3 and all(row.endswith("0.857") for row in rows)


@pytest.mark.parametrize("block", [SITES, BLOCKS[2]])
def test_a_threshold_that_loses_digits_moves_no_panel(block):
    def at(threshold):
        words = f"The rates at a threshold of {threshold}"
        named = {"series": [Series(words, [0], [0])]} if block is not SITES else {}
        return panels(replace(block, title=f"{words} of the score" if block is SITES else "ROC", **named))[0]

    before, after = at("-0.00123456"), at("0")
    assert (after.across(), after.down(40)) != (before.across(), before.down(40))
    after.take_over(before)
    assert (after.across(), after.down(40)) == (before.across(), before.down(40))


def test_a_heat_map_keeps_its_headings_as_it_scrolls():
    rows = [f"feature {at}" for at in range(30)]
    (panel,) = panels(HeatMap("Effects", "Feature", "Site", rows, ["north"], np.zeros((30, 1)), (-1, 1)))
    panel.framed(60, 12, True)
    panel.move(99)
    text = "".join(line.text for line in panel.framed(60, 12, True))
    assert "north" in text and "feature 29" in text and "feature 0" not in text


def test_a_chart_takes_the_room_that_a_table_leaves():
    table, chart = first_page(panels(SITES, BLOCKS[2]), 120, 30)
    assert chart.area > 2 * table.area


@pytest.mark.parametrize(
    "block",
    [*(replace(block, title=LONG) for block in (SITES, *BLOCKS[2:5])), replace(BLOCKS[4], x_label=LONG)],
)
def test_a_long_title_or_label_is_whole_and_pushes_nothing_out(block):
    (panel,) = panels(block)
    lines = panel.framed(44, panel.down(44).ideal, True)
    assert LONG in " ".join(line.text.strip("│╭╮▸─ ") for line in lines)
    assert "more" not in panel.remark() and " of " not in panel.remark()


def test_a_long_table_leaves_the_room_beside_it_to_a_chart():
    patients = ReportTable("Patients", ["Id", "Arm"], [[f"P{at}", "drug"] for at in range(500)])
    table, chart = first_page(panels(patients, BLOCKS[3]), 120, 28)
    assert table.height == 28 and chart.x == table.right


@pytest.mark.parametrize(
    ("block", "width"),
    [
        (replace(BLOCKS[2], y_label=LONG), 50),
        (replace(BLOCKS[3], x_label=LONG), 50),
        (replace(BLOCKS[4], rows=[(LONG, Estimate(1, 0, 2))]), 130),
    ],
)
def test_a_chart_keeps_the_end_of_a_long_label_or_name(block, width):
    (panel,) = panels(block)
    assert LONG in " ".join(line.text.strip("│ ") for line in panel.framed(width, 20, False))


def test_a_heat_map_that_goes_on_below_keeps_its_rows_names():
    names = ["lh_entorhinal_thickness", "lh_entorhinal_roughness"]
    sites = [f"STANFORD{at}" for at in range(17)]
    (panel,) = panels(HeatMap("Effects", "Feature", "Site", names, sites, np.zeros((2, 17)), (-1, 1)))
    assert names[1] in "".join(line.text for line in panel.framed(80, 12, False))


def test_a_narrow_table_cuts_no_number_and_scrolls_to_the_rest():
    (panel,) = panels(ReportTable("Wide", list("abcdef"), [[1234567 + at for at in range(6)]]))
    seen = set()
    for _ in range(6):
        seen |= set(panel.framed(40, 4, False)[2].text.strip("│ ").split())
        if panel.can_move_sideways(1):
            panel.move_sideways(1)
    assert seen == {f"{1234567 + at:,}" for at in range(6)}


def test_rows_sort_by_what_their_cells_mean_with_blanks_last():
    assert RowView(0).order(SITES) == [2, 1, 0]
    assert RowView(1).order(SITES) == [2, 0, 1] and RowView(1, descending=True).order(SITES) == [0, 2, 1]
    assert RowView(2).order(SITES) == [0, 1, 2]


def test_a_filter_is_a_limit_or_else_text():
    assert RowView(filter="au < 0.6").order(SITES) == [2]
    assert RowView(filter="share>=10").order(SITES) == [1, 2]
    assert RowView(filter="s1").order(SITES) == [0, 2]


@pytest.mark.parametrize("length", range(20, 100, 7))
def test_a_shortened_verdict_always_says_that_there_is_more(length):
    first = ("word " * 20)[:length].strip() + "."
    pinned = _opening(f"{first} But {'the threshold fails ' * 9}here.", Page(78))
    assert pinned == f"{first} (More in Notes.)" and _opening(f"{first} Yes.", Page(78)).endswith("Yes.")


def test_messages_lose_what_only_a_shell_needs():
    assert without_commands("Go on: `mlhet run sim --replicates 9`.") == "Go on: Ctrl+R in Runs."
    assert reason_for_asking("It is predicted. Which column holds it? Name it with X.") == "It is predicted."
