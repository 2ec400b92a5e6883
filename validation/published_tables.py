"""Run the rows of the NBI paper's tables, and rewrite validation/published_tables.md from the run folders.

python -m validation.published_tables --out mlhet-runs                 run what is missing, then write
python -m validation.published_tables --out mlhet-runs --method sas    run one method's rows, then write
python -m validation.published_tables --out mlhet-runs --stored        only write

A method of which the folder holds no run keeps the figures that the page has.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mlhet.core.studies.nbi.tables import TABLES, PublishedTable
from mlhet.runs.table import run_table
from mlhet.views.formats.markdown import to_markdown
from mlhet.views.report import Report, Section
from mlhet.views.studies.nbi.result import tables

PAGE = Path(__file__).with_suffix(".md")
OPENING = """# The NBI paper's tables, row by row

[The notes](published_tables_notes.md) say what reproduces, and define the methods and measures.
`python -m validation.published_tables` writes this page.

*Runs* counts simulated trials, from seed 0. Brackets hold the Monte Carlo error of our mean, which allows for
the five folds of one trial being dependent. A row with 0 runs was not run. Tables S.6 and S.7 show the same
runs, as do the default test's rows of S.1 and S.5.
"""


class Rows(NamedTuple):
    table: str
    method: str
    replicates: int
    n: int | None = None
    scenario: str | None = None


# The binary scenario's final rule is Gaussian, and takes most of the time.
PLAN = [
    Rows("S1", "published", 400, n=800),
    Rows("S1", "published,riskrfe", 100),
    Rows("S1", "riskrfe-rise", 200, scenario="linear,nonlinear"),
    Rows("S1", "riskrfe-rise", 50, scenario="binary"),
    Rows("S1", "sas-share,sas", 400),
    Rows("S1", "crossfit", 100),
    Rows("S2", "published,riskrfe-rise,riskrfe", 200),
    Rows("S2", "sas-share,sas", 400),
    Rows("S2", "crossfit", 100),
    Rows("S3", "published", 10, n=800),
    Rows("S3", "riskrfe-rise", 25, n=800),
    Rows("S3", "riskrfe", 25),
    Rows("S3", "sas-share,sas", 400),
    Rows("S4", "published,owl", 100),
    Rows("S5", "l1-unweighted", 1000, scenario="linear"),
    Rows("S5", "l1-unweighted", 200, scenario="nonlinear"),
    Rows("S5", "l1-unweighted", 50, n=800, scenario="binary"),
    Rows("S5", "l1-unweighted", 30, scenario="binary"),
    Rows("S5", "l1-owl", 100),
    Rows("S6", "published", 400, n=1000),
    Rows("S6", "published", 200),
    Rows("S6", "crossfit", 100, n=1000),
    Rows("S8", "published,riskrfe", 100),
    Rows("S8", "riskrfe-rise", 200),
    Rows("S8", "sas-share,sas", 400),
]


def commands(name: str) -> Iterator[str]:
    for rows in PLAN:
        if rows.table == {"S7": "S6"}.get(name, name):
            options = (
                f"--{key} {value}" for key, value in rows._asdict().items() if value and key != "table"
            )
            yield f"mlhet run table {name} {' '.join(options)}"


def section(table: PublishedTable, out: str, page: str) -> Iterator[str]:
    yield f"## S.{table.name[1:]}: {table.title}\n"
    yield "```text\n" + "\n".join(commands(table.name)) + "\n```\n"
    result = run_table(table.name, stored=True, out=out)
    for method in dict.fromkeys(row.method for row, _ in result.rows):
        mark = f"<!-- {table.name} {method} -->\n"
        its = replace(result, rows=tuple(pair for pair in result.rows if pair[0].method == method))
        kept = re.search(rf"{mark}.*?\|\n(?!\|)", page, re.S)
        if kept and not any(run for _, run in its.rows):
            yield kept[0]
        else:
            report = Report(understood="", verdict="", sections=[Section("", tables(its).__iter__)])
            yield mark + "**" + to_markdown(report).partition("**")[2]


def write_page(out: str) -> None:
    page = PAGE.read_text(encoding="utf-8")
    parts = [OPENING, *(part for table in TABLES for part in section(table, out, page))]
    PAGE.write_text("\n".join(parts), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", default="mlhet-runs", help="the folder of run folders")
    parser.add_argument("--stored", action="store_true", help="compute nothing")
    parser.add_argument("--method", nargs="+", help="compute only these methods' rows")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for rows in [] if options.stored else PLAN:
        for method in rows.method.split(","):
            if method in (options.method or [method]):
                print(rows.table, method, rows.replicates, flush=True)
                run_table(**rows._replace(method=method)._asdict(), out=options.out, jobs=options.jobs)
    write_page(options.out)


if __name__ == "__main__":
    main()
