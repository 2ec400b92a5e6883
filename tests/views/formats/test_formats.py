import csv
import io
import json
import math
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlhet import Estimate
from mlhet.views.formats import render
from mlhet.views.formats.csv import to_csv
from mlhet.views.formats.figure import to_figure
from mlhet.views.formats.html import to_html
from mlhet.views.formats.terminal import Page, draw, draw_report
from mlhet.views.formats.terminal.layout import lay_out
from mlhet.views.report import (
    Curves,
    Forest,
    HeatMap,
    Histogram,
    Paragraph,
    PValue,
    Series,
    Table,
    unsorted_report,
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
        Paragraph(name, lead=True),
        Table(name, [name, "AUC"], [[name, estimate]]),
        Curves(name, name, name, [Series(name, [0, 1], [0, 1]), Series(name, [0.5], [0.5], "points")]),
        Histogram(name, name, [0, 1, 2], [(name, [3, 1])], [(name, 1.0)]),
        Forest(name, name, [(name, estimate)], [(name, estimate)], 0.5),
        HeatMap(name, name, name, [name], [name], np.array([[0.7]]), (0.5, 1)),
    ]
    return unsorted_report(name, {"name": name}, blocks.copy, lambda: [{name: name, "auc": estimate}], [name])


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_stays_text_in_every_format(name):
    report = report_with(name)
    for block in report.blocks():
        assert draw(block, Page(80))[0].plain == name
    assert json.loads(render(report, "json", {}))["name"] == name
    page = to_html(report)
    cells = [unescape(part.partition("</td>")[0]) for part in page.split("<td>")[1:]]
    assert cells == [name] * 4
    assert "<b>" not in page and "<a " not in page and "<em>" not in page and "<code>" not in page


@pytest.mark.parametrize("format", ["table", "json", "csv", "markdown"])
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
        render(unsorted_report("", data, list, list), "json", {"file": Path("a"), "seed": 3})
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
        (PValue(2e-4), "2.0e-04"),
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
    lines = draw(Table("T", ["Model", *(f"Measure number {j}" for j in range(8))], rows), Page(width))
    assert max(line.cell_len for line in lines) <= width
    text = "\n".join(line.plain for line in lines)
    assert all(cell_text(cell) in text for row in rows for cell in row[1:])


numbers = st.floats(-1e12, 1e12) | st.sampled_from([math.nan, math.inf, -math.inf])


@settings(max_examples=60, deadline=None, derandomize=True)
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
    laid_out = [line for band in lay_out(blocks, page) for line in band]
    for lines in (list(draw_report(unsorted_report("é", {}, blocks.copy, list), page)), laid_out):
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
    figure = to_figure(report_with("_a$x^$<b>"), Path("figure" + suffix))
    assert figure.startswith(start)
    assert suffix != ".svg" or (b">_a$x^$&lt;b&gt;<" in figure and b"<b>" not in figure)
