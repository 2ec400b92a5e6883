import csv
import io
import json
import math
import sys
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.style import Style

from mlhet import Estimate
from mlhet.views.formats import render
from mlhet.views.formats.csv import to_csv
from mlhet.views.formats.figure import figure_files
from mlhet.views.formats.html import html_page, to_html
from mlhet.views.formats.markdown import markdown_page
from mlhet.views.formats.terminal import Page, draw, draw_report
from mlhet.views.report import (
    Curves,
    Entry,
    Forest,
    HeatMap,
    Histogram,
    Paragraph,
    PValue,
    Report,
    ReportTable,
    Section,
    Series,
)
from mlhet.views.text import cell_text

AWKWARD = [
    "[/x]",
    "dose[mg]",
    "=1+1",
    "a|b",
    "<b>x</b>",
    "*a*",
    "_a",
    "$x^$",
    "`c`",
    "[l](u)",
    "&amp;",
    "a\\",
]


def report_with(name):
    estimate = Estimate(0.7, 0.6, 0.8)
    blocks = [
        Paragraph(name),
        ReportTable(name, [name, "AUC"], [[name, estimate]]),
        Curves(name, name, name, [Series(name, [0, 1], [0, 1]), Series(name, [0.5], [0.5], "points")]),
        Histogram(name, name, [0, 1, 2], [(name, [3, 1])], [(name, 1.0)]),
        Forest(name, name, [(name, estimate)], [(name, estimate)], 0.5, {name: [7]}, [1.0], name),
        HeatMap(name, name, name, [name], [name], np.array([[0.7]]), (0.5, 1)),
    ]
    return Report(
        understood=name,
        verdict=name,
        cautions=[name],
        sections=[Section(name, blocks.copy)],
        notes=[name],
        methods=name,
        data={"name": name},
        records=lambda: [{name: name, "auc": estimate}],
    )


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_stays_text_in_every_format(name):
    report = report_with(name)
    for block in report.blocks():
        assert draw(block, Page(80))[0].plain == name
    assert json.loads(render(report, "json", {}))["name"] == name
    page = to_html(report)
    cells = [unescape(part.partition("</td>")[0]) for part in page.split("<td>")[1:]]
    assert [cell for cell in cells if cell not in ("100.0%", "")] == [name] * 4
    assert "<b>" not in page and "<a " not in page and "<em>" not in page and "<code>" not in page


@pytest.mark.parametrize("format", ["table", "json", "csv", "markdown", "html"])
@pytest.mark.parametrize("code", ["\x1b", "\x9b", "\x07", "\r", "\u202e"])
def test_control_codes_never_reach_the_output(format, code):
    assert code not in render(report_with(f"a{code}[31mb"), format, {})


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        *[(formula, "'" + formula) for formula in ("=1+1", "+A1", "-1+1", "@SUM(A1)", " =1")],
        ("a;=1+1", "a;'=1+1"),
        *[(harmless, harmless) for harmless in ("-1", "+1", "-1.5e3", "a=b", "a,b")],
    ],
)
def test_csv_text_is_not_a_formula(text, stored):
    assert list(csv.reader(io.StringIO(to_csv([{text: text}])))) == [[stored], [stored]]


def test_csv_has_full_precision_and_both_limits():
    row = {"d": Estimate(np.float64(-1 / 3), -math.inf, math.nan), "p": PValue(0.25), "n": np.int64(3)}
    assert to_csv([row]) == "d,d_low,d_high,p,n\n-0.3333333333333333,-inf,,0.25,3\n"


def test_json_is_strict():
    data = {"d": Estimate(math.inf, 1.0, math.nan), "e": Estimate(1, 0, 2, 0.5), "v": np.array([1, np.nan])}
    document = json.loads(
        render(Report(understood="", verdict="", data=data), "json", {"file": Path("a"), "seed": 3})
    )
    assert document["d"] == {"value": None, "low": 1.0, "high": None}
    assert document["e"]["se"] == 0.5
    assert (document["v"], document["seed"], document["options"]["file"]) == ([1, None], 3, "a")


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (-1e-17, "0.000"),
        (2.5e-7, "2.50e-07"),
        (3e9, "3.00e+09"),
        (12000, "12,000"),
        (PValue(2e-4), "0.0002"),
        (PValue(2.9e-66), "<0.0001"),
        (PValue(0), "<0.0001"),
        (Estimate(0.0, -2.49e-13, 2.49e-13), "0.000 [0.000, 0.000]"),
        (Estimate(math.inf, 1.5, math.inf), "inf [1.500, inf]"),
        (Estimate(0.5), "0.500"),
    ],
)
def test_cells(cell, text):
    assert cell_text(cell) == text


@pytest.mark.parametrize("width", [40, 60, 80, 200])
def test_a_wide_table_fits_and_loses_no_number(width):
    rows = [
        [f"a long name of a model {i}", *(Estimate(i + j / 10, -j, j) for j in range(8))] for i in range(3)
    ]
    lines = draw(ReportTable("T", ["Model", *(f"Measure number {j}" for j in range(8))], rows), Page(width))
    assert max(line.cell_len for line in lines) <= width
    text = "\n".join(line.plain for line in lines)
    assert all(cell_text(cell) in text for row in rows for cell in row[1:])


numbers = st.floats(-1e12, 1e12) | st.sampled_from([math.nan, math.inf, -math.inf])


@settings(max_examples=60)
@given(st.lists(st.tuples(numbers, numbers), max_size=6), st.integers(40, 200), st.booleans(), st.booleans())
def test_charts_of_any_numbers_fit_their_page(points, width, ascii_only, log_x):
    x, y = [p[0] for p in points], [p[1] for p in points]
    blocks = [
        Curves(
            "Δ", "x", "y", [Series("a", x, y), Series("b", y, x), Series("c", x, y, "points")], log_x=log_x
        ),
        Histogram("H", "x", [0, 1, 2], [("g", [0, 2])], [("m", value) for value in x]),
    ]
    page = Page(width, ascii_only)
    in_panels = [line for block in blocks for line in draw(block, replace(page, fill=True))]
    for lines in (
        list(draw_report(Report(understood="é", verdict="é", sections=[Section("é", blocks.copy)]), page)),
        in_panels,
    ):
        assert max(line.cell_len for line in lines) <= width
        assert all(line.plain.isascii() for line in lines) == ascii_only


def test_a_point_is_drawn_where_it_lies():
    chart = Curves("", "", "", [Series("", [0.5], [1], "points")], (0, 1), (0, 1))
    lines = [line.plain for line in draw(chart, Page(41, ascii_only=True))]
    top = next(line for line in lines if line.lstrip().startswith("1+"))
    labels = next(line for line in lines if "0.5" in line and "|" not in line)
    assert abs(top.index("O") - (labels.index("0.5") + 1)) <= 1


@pytest.mark.parametrize(("suffix", "start"), [(".png", b"\x89PNG"), (".pdf", b"%PDF"), (".svg", b"<?xml")])
def test_figures(suffix, start):
    (figure,) = figure_files(report_with("_a$x^$<b>"), Path("figure" + suffix)).values()
    assert figure.startswith(start)
    assert suffix != ".svg" or (b">_a$x^$&lt;b&gt;<" in figure and b"<b>" not in figure)


def test_panels_are_lettered_together_and_named_by_their_letters_apart():
    (whole,) = figure_files(report_with("x"), Path("f.svg")).values()
    assert all(f">({letter})  x<".encode() in whole for letter in "abcd")
    apart = figure_files(report_with("x"), Path("out/f.svg"), panels=True)
    assert [str(path) for path in apart] == [f"out/f-{letter}.svg" for letter in "abcd"]


@pytest.mark.parametrize("format", ["table", "markdown", "html"])
def test_a_caution_stands_directly_under_the_verdict(format):
    sections = [Section("Part", lambda: [Paragraph("body")])]
    report = Report(
        understood="read", verdict="answer", cautions=["beware"], sections=sections, notes=["aside"]
    )
    text = render(report, format, {}).rpartition("</style>")[2]
    places = [text.rindex(word) for word in ("read", "answer", "beware")] + [
        text.index("body" if format != "html" else ">body"),
        text.index("aside"),
    ]
    assert places == sorted(places)


class Parts(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(name for name, _ in attributes)}
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


@pytest.mark.parametrize("has_matplotlib", [True, False])
def test_a_page_needs_nothing_else_and_runs_nothing(has_matplotlib, monkeypatch):
    if not has_matplotlib:
        monkeypatch.setitem(sys.modules, "matplotlib", None)
    name = '"><script onload=x>![i](//h)'
    page = Parts(html_page([Entry(name, f"mlhet effect {name}", report_with(name))]))
    assert not page.tags & {"script", "onload", "a", "link"}
    assert [source[:19] for source in page.sources] == ["data:image/svg+xml;"] * 4 * has_matplotlib
    assert name in page.text and f"mlhet effect {name}" in page.text
    assert has_matplotlib != any("+---" in text for text in page.text)


def test_a_page_lists_the_works_that_its_methods_cite():
    report = Report(understood="", verdict="", methods="As usual (DeLong et al. 1988).")
    page = html_page([Entry("", "", report)])
    assert "Clarke-Pearson" in page and "Schnack" not in page


def test_a_command_cannot_leave_its_block_in_markdown():
    text = markdown_page([Entry("T", "mlhet effect '```'\n# x", report_with("x"))])
    assert "    mlhet effect '```'\n    # x\n" in text


def test_a_long_table_is_cut_on_a_page_and_says_so():
    table = ReportTable("Rows", ["i"], [[100 + i] for i in range(9)], most_printed=3)
    lines = [line.plain for line in draw(table, Page(80))]
    assert lines[0] == "Rows (the first 3 of 9)" and lines[-1] == "102"


def test_counts_stand_under_their_ticks_and_steps_hold_their_value():
    curve = Series("", [0, 50, 100], [1, 0, 0], "steps")
    chart = Curves("", "", "", [curve], (0, 100), (0, 1), under_axis=[("arm", {0: 333, 50: 777, 100: 9})])
    lines = [line.plain for line in draw(chart, Page(60, ascii_only=True))]
    labels = next(line for line in lines if "50" in line)
    assert abs(lines[-1].index("777") - labels.index("50")) <= 1
    assert abs(lines[1].rindex("*") - labels.index("50")) <= 2


@pytest.mark.parametrize(("width", "height"), [(38, 12), (150, 40)])
def test_a_chart_fills_a_panel(width, height):
    chart = Curves("", "x", "y", [Series("a", [0, 1], [0, 1])], square=True, spread=([0, 0.5, 1], [1, 2]))
    lines = draw(chart, Page(width, chart_height=height, fill=True))
    assert (max(line.cell_len for line in lines), len(lines)) == (width, height)


def test_a_heat_map_is_pale_at_chance_and_of_two_colours_around_it():
    chart = HeatMap("", "", "", ["r"], list("abc"), np.array([[0.1, 0.5, 0.9]]), (0, 1))
    styles = [Style.parse(span.style).bgcolor.triplet for span in draw(chart, Page(80))[-1].spans]
    below, chance, above = styles
    assert below.red > below.blue and chance.red == chance.blue and above.red < above.blue


def test_a_legend_keeps_a_name_that_starts_with_an_underscore():
    from mlhet.views.formats.figure import picture

    chart = Curves("ROC", "x", "y", [Series("_score", [0, 1], [0, 1]), Series("other", [0, 1], [1, 0])])
    assert b">_score<" in picture([chart], "svg")


def test_a_character_shows_the_series_with_the_most_points_in_it():
    many, few = Series("many", [0] * 5, [0] * 5, "points"), Series("few", [0, 1], [0, 1], "points")
    *picture, _legend = (line.plain for line in draw(Curves("", "x", "y", [many, few]), Page(40)))
    assert "".join(picture).count("●") == "".join(picture).count("×") == 1


def test_a_clipped_name_keeps_both_its_ends_in_wide_letters_too():
    assert Page(0).clip("名前" * 9 + "の1", 9).replace(" ", "") == "名前…の1"


def page_of(*blocks, **section):
    return Report(understood="", verdict="", sections=[Section("Part", lambda: blocks, **section)])


def test_figures_and_tables_are_numbered_and_captioned():
    line = Series("", [0, 1], [0, 1])
    report = page_of(
        Curves("ROC", "x", "y", [line], caption="All <patients>."),
        ReportTable("", ["a"], [[1]], caption="Counts."),
        Curves("Power", "Subjects", "Chance", [line]),
    )
    text = "".join(Parts(render(report, "html", {})).text)
    assert "Figure 1. ROC. All <patients>." in text and "Table 1. Part. Counts." in text
    assert "Figure 2. Power. Vertical axis: Chance. Horizontal axis: Subjects." in text


def test_two_models_keep_their_bands_and_the_legend_names_them():
    series = [
        Series(name, [0, 1], [y, y], band=([y - 1] * 2, [y + 1] * 2)) for name, y in [("a", 2), ("b", 6)]
    ]
    chart = Curves("", "", "", series, band_name="95% range")
    (figure,) = figure_files(page_of(chart), Path("f.svg")).values()
    assert figure.count(b"fill-opacity: 0.16") == 2 and b">95% range<" in figure
    lines = [line.plain for line in draw(chart, Page(60, ascii_only=True, chart_height=24))]
    assert sum(line.count(".") > 10 for line in lines) == 4 and "95% range" in lines[-1]


@pytest.mark.parametrize("whole_section", [True, False])
def test_details_are_on_the_page_alone(whole_section):
    table = ReportTable("Matrix", ["a"], [["cell"]], is_detail=not whole_section)
    report = page_of(table, is_detail=whole_section)
    assert ">cell<" in render(report, "html", {})
    for format in ("table", "markdown"):
        text = render(report, format, {})
        assert "cell" not in text and f"also have: {'Part' if whole_section else 'Matrix'}." in text


def test_a_forest_has_columns_on_both_sides_of_its_estimates():
    rows = [("young", Estimate(2.0, 1.0, 4.0))]
    more = {"details": {"Drug": ["3/90", "7/200"]}, "after": {"Ratio": [Estimate(0.5, 0.25, 1.0)]}}
    chart = Forest("", "Difference", rows, [("All", rows[0][1])], 1, headings={0: "Age"}, log_x=True, **more)
    _, young, everyone, *_ = (line.plain for line in draw(chart, Page(100, ascii_only=True)))
    assert young.split()[1] == "3/90" and young.endswith("2.00 [1.00, 4.00]  0.50 [0.25, 1.00]")
    bar = young.split()[2]
    assert "7/200" in everyone and abs(2 * bar.index("o") - len(bar)) <= 2  # 2 is midway from 1 to 4
    (figure,) = figure_files(page_of(replace(chart, favours=("less", "more"))), Path("f.svg")).values()
    assert all(text.encode() in figure for text in (">Age<", ">7/200<", ">0.50 [0.25, 1.00]<", "less<"))


def test_a_forest_of_very_many_rows_names_them_only_in_its_table():
    rows = [(f"site {at}", Estimate(at, at - 1, at + 1)) for at in range(1000)]
    report = page_of(Forest("", "x", rows, [("Pooled", Estimate(5, 4, 6))]))
    (figure,) = figure_files(report, Path("f.svg")).values()
    assert b"site 7" not in figure and b">All 1,000, in order<" in figure and b">Pooled<" in figure
    assert ">site 999<" in render(report, "html", {})
