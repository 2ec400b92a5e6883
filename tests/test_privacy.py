"""Nothing that is made to be handed over has a mark or a row for each patient.

Each command runs on a small and a larger table. What has an entry for each patient grows with the table.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlhet import fit_model, save_model
from mlhet.cli import showing
from mlhet.commands.catalog import COMMANDS, members_of
from mlhet.views.report import Curves, Forest, HeatMap, Histogram, ReportTable

SMALL, LARGE = 90, 210
SCORES = "t.csv --time none --label label --score risk"
SITES = "t.csv --label label --site site --features x,y,z"
TRIAL = "t.csv --arm arm --outcome gain"
CENSORED = "t.csv --arm arm --outcome days --event label"
RUNS = [
    f"effect {SCORES}",
    f"effect {SCORES} --by site",
    f"effect {SCORES},other --threshold youden",
    "effect t.csv --label label --score risk --time days --horizon 80",
    f"effect {SCORES} --sample-weight days --by arm --groups fixed",
    f"compare {SCORES},other",
    f"calibration {SCORES}",
    f"calibration {SCORES},other",
    "calibration t.csv --label label --score risk --time days --horizon 80 --by arm --groups fixed",
    f"het sites {SITES}",
    f"het plan {SITES}",
    f"het fit {SITES} --save saved.json",
    "het apply model.json t.csv --no-rows",
    "het apply model.json t.csv --no-rows --label none",
    f"itr explore {TRIAL} --markers x,y",
    f"itr explore {CENSORED} --markers x,y",
    f"itr explore {TRIAL} --markers x,y --observational --site site",
    "itr explore t.csv --arm arm --outcome days --event ending=1 --competing 2 --markers x,y",
    f"itr test {TRIAL} --candidates x,y",
    f"itr select {TRIAL} --candidates x,y --save saved.json",
    f"itr fit {TRIAL} --markers x --site site --observational --save saved.json",
    f"itr fit {TRIAL} --markers x,y --save saved.json",
    f"itr fit {TRIAL} --markers x,site --save saved.json",
    f"itr fit {TRIAL} --markers x,y --kernel gaussian --save saved.json",
    f"itr fit {CENSORED} --markers x,y --save saved.json",
    f"itr evaluate rule.json {CENSORED}",
]
ASKS_FOR_ROWS = {"itr predict"}
READS_NO_PATIENTS = {
    "power",
    "convert",
    "het predict",
    "het curve",
    "het estimate",
    "het pool",
    *members_of("run"),
}


def patients(n):
    rng = np.random.default_rng(n)
    x, y, z = rng.normal(size=(3, n))
    risk, arm = 1 / (1 + np.exp(-x - y)), rng.permutation(n) % 2
    return pd.DataFrame(
        {
            "site": [f"site {at % 3}" for at in rng.permutation(n)],
            "label": (rng.random(n) < risk).astype(int),
            "risk": risk,
            "other": 1 / (1 + np.exp(-x - z)),
            "x": x,
            "y": y,
            "z": z,
            "arm": np.array(["A", "B"])[arm],
            "gain": rng.normal((2 * arm - 1) * 2 * (x + y)),
            "days": rng.uniform(50, 100, n),
            "ending": rng.integers(3, size=n),
        }
    )


def lists_in(value, place):
    """The lengths of all lists in a JSON value, by their place."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from lists_in(item, f"{place}.{key}")
    elif isinstance(value, list):
        yield place, value
        for item in value:
            yield from lists_in(item, f"{place}[]")


def lists_drawn(report):
    for section in report.sections:
        for at, block in enumerate(section.blocks):
            place = f"{section.name} {type(block).__name__} {at}"
            if isinstance(block, Curves):
                yield from ((place, list(each.x)) for each in block.series)
                yield from ((f"{place} y", list(each.y)) for each in block.series)
            elif isinstance(block, Histogram):
                yield place, list(block.edges)
            elif isinstance(block, ReportTable | Forest | HeatMap):
                yield place, block.rows


@pytest.fixture
def handed_over(mlhet, monkeypatch):
    """Every list in a command's report, JSON, CSV and saved file, by its place."""
    reports, report_of = [], showing.report_of
    monkeypatch.setattr(showing, "report_of", lambda result: reports.append(report_of(result)) or reports[-1])
    Path("rule.json").write_text('{"marker": "x", "above": 0, "then": "B", "else": "A"}')

    def run(command, table):
        if "model.json" in command:
            save_model(fit_model(patients(100), "label", "site", features=["x", "y", "z"]), "model.json")
        table.to_csv("t.csv", index=False)
        found = list(lists_in(mlhet(*command.split(), "--json").json, "JSON"))
        if Path("saved.json").exists():
            found += lists_in(json.loads(Path("saved.json").read_text()), "saved")
        return [*found, *lists_drawn(reports[-1]), ("CSV", list(reports[-1].records()))]

    return run


@pytest.mark.parametrize("command", RUNS)
def test_nothing_has_an_entry_for_each_patient(handed_over, command):
    longest = {SMALL: {}, LARGE: {}}
    for n, lengths in longest.items():
        table = patients(n)
        own_values = set(table.select_dtypes(float).round(9).to_numpy().ravel())
        for place, entries in handed_over(command, table):
            lengths[place] = max(lengths.get(place, 0), len(entries))
            shown = {round(each, 9) for each in entries if isinstance(each, float)}
            assert len(shown & own_values) <= n / 5, f"{place} holds patients' own values"
    for place, length in longest[LARGE].items():
        if not place.endswith(".sums"):  # a sketch, in which each subject is hidden among others
            assert length - longest[SMALL].get(place, length) <= (LARGE - SMALL) / 5 + 1, place


def test_every_command_is_covered():
    for name in (name for group in COMMANDS for name in members_of(group)):
        assert name in ASKS_FOR_ROWS | READS_NO_PATIENTS or any(run.startswith(f"{name} ") for run in RUNS)
