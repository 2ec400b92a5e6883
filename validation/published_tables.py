"""Run the rows of docs/published-tables.md, and rewrite its tables from the run folders.

python -m validation.published_tables --out mlhet-runs             run what is missing, then write
python -m validation.published_tables --out mlhet-runs --stored    only write
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from mlhet.core.studies.nbi.result import TableResult
from mlhet.runs.table import run_table
from mlhet.views.formats.markdown import to_markdown
from mlhet.views.report import Report
from mlhet.views.studies.nbi.result import tables

PAGE = Path(__file__).parents[1] / "docs" / "published-tables.md"

# Table, methods, sample size (None for all) and replicates.
CHECKED = [
    ("S1", "published", 800, 400),
    ("S6", "published", 1000, 400),
    ("S1", "crossfit", 800, 100),
    ("S2", "crossfit", None, 200),
]
OTHERS = [
    ("S1", "sas-share,sas", None, 400),
    ("S2", "sas-share,sas", None, 400),
    ("S3", "sas-share,sas", None, 400),
    ("S8", "sas-share,sas", None, 400),
    ("S2", "published,riskrfe", None, 200),
    ("S5", "l1-owl", None, 100),
    ("S6", "published", None, 200),
    ("S6", "crossfit", None, 400),
    ("S8", "published,riskrfe,crossfit", None, 100),
    ("S1", "published,riskrfe,crossfit", None, 100),
    ("S4", "published,owl,crossfit", None, 100),
    ("S3", "riskrfe,crossfit", None, 25),
    ("S3", "published", 800, 10),
]
# A fifth of each comes first, so that an unfinished run has something in every table.
PLAN = [*CHECKED, *((*row, replicates // 5) for *row, replicates in OTHERS), *OTHERS]


def markdown(result: TableResult) -> str:
    return to_markdown(Report("", {}, lambda: tables(result), list))


def commands(name: str) -> Iterator[str]:
    """Tables S.6 and S.7 show the same runs."""
    for table, methods, n, replicates in CHECKED + OTHERS:
        if table == {"S7": "S6"}.get(name, name):
            size = f" --n {n}" if n else ""
            yield f"mlhet run table {name} --method {methods}{size} --replicates {replicates}"


def write_page(out: str) -> None:
    def section(match: re.Match[str]) -> str:
        lines = "\n".join(commands(match[1]))
        body = markdown(run_table(match[1], stored=True, out=out))
        return f"<!-- {match[1]} -->\n```text\n{lines}\n```\n\n{body}<!-- end -->"

    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(re.sub(r"<!-- (S\d) -->.*?<!-- end -->", section, page, flags=re.S), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", default="mlhet-runs", help="the folder of run folders")
    parser.add_argument("--stored", action="store_true", help="compute nothing")
    parser.add_argument("--method", nargs="+", help="compute only these methods' rows")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for name, methods, n, replicates in [] if options.stored else PLAN:
        for method in methods.split(","):
            if method in (options.method or [method]):
                print(f"{name} {method} {replicates}", flush=True)
                run_table(name, method=method, n=n, replicates=replicates, out=options.out, jobs=options.jobs)
    write_page(options.out)


if __name__ == "__main__":
    main()
